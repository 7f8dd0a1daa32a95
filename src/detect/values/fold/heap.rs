//! What the fold asks of a flow graph, and short ways to ask for a fold.

use crate::detect::modules::View;
use crate::detect::syntax::CallStyle;
use crate::detect::values::library::{self};
use crate::detect::values::lists::{self};
use crate::detect::values::term::{FramePosition, FunctionId, Kind, Limit, Op, Shape, Term};

/// One way in which an object gets keys.
pub enum Keys {
    Own(Term),
    /// It takes over those of this value: `{ ...value }`.
    Of(Term),
    /// It lacks this one, if that is known. Any other may have been deleted.
    Without(Term),
}

/// What only a program's flow graph can say. Without one, each answer is that nothing is known.
pub trait Heap<'a> {
    fn view(&self) -> &View<'a>;

    /// `apply`, which the parts of the fold call back.
    fn fold(&mut self, op: Op, operands: &[Term]) -> Term;

    /// Looks a pending operation up, or folds it with `compute`.
    fn remember(&mut self, operation: Term, compute: fn(&mut Self, &Term) -> Term) -> Term {
        compute(self, &operation)
    }

    /// The folder of the process, where it is known already.
    fn folder(&self) -> Option<&str> {
        None
    }

    /// Notes that a value is made from so many more parts. False where that makes it too large to go on.
    fn grow(&mut self, _parts: usize) -> bool {
        true
    }

    /// `object[key]`, for a key that is known.
    fn member(&mut self, _object: &Term, _key: &Term) -> Term {
        Term::unknown()
    }

    fn look_up(&mut self, _map: &Term, _key: &Term) -> Term {
        Term::unknown()
    }

    fn keys(&mut self, _object: &Term) -> Vec<Keys> {
        vec![Keys::Of(Term::unknown())]
    }

    /// `[...object]`
    fn iterate(&mut self, _object: &Term) -> Term {
        lists::any_number_of(Term::unknown())
    }

    fn call(&mut self, _function: &Term, _frame: &Term, _style: CallStyle) -> Term {
        Term::unknown()
    }

    fn force(&mut self, _thunk: &Term) -> Term {
        Term::unknown()
    }

    /// What any caller of `function` passes.
    fn any_argument(&mut self, _function: FunctionId, _position: FramePosition) -> Term {
        Term::unknown()
    }

    fn library_member(&mut self, object: &Term, key: &str) -> Term {
        library::member(object, key)
    }

    fn load(&mut self, _loader: &Term, _specifier: &Term) -> Term {
        Term::unknown()
    }
}

pub fn fold<'a>(heap: &mut impl Heap<'a>, op: Op, operands: &[Term]) -> Term {
    heap.fold(op, operands)
}

pub fn argument<'a>(heap: &mut impl Heap<'a>, frame: &Term, number: u32) -> Term {
    fold(heap, Op::Argument(FramePosition::At(number)), std::slice::from_ref(frame))
}

pub fn member<'a>(heap: &mut impl Heap<'a>, object: &Term, key: &str) -> Term {
    fold(heap, Op::Member, &[object.clone(), Term::text(key)])
}

pub fn unary<'a>(heap: &mut impl Heap<'a>, op: Op, operand: &Term) -> Term {
    fold(heap, op, std::slice::from_ref(operand))
}

/// What stands in for the result of an operation that is not worked out.
pub fn widened(operation: &Term, why: Limit) -> Term {
    use Op::*;
    match operation.kind() {
        Kind::Pending(
            Iterate
            | Keys
            | Column(_)
            | Pairs
            | Map
            | Filter
            | Flatten
            | Slice
            | Shorten { .. }
            | Distinct
            | Argument(FramePosition::From(_)),
        ) => lists::any_number_of(Term::widened(why)),
        _ => Term::widened(why),
    }
}

pub fn pending(op: &Op, operands: &[Term]) -> Term {
    Term::new(Kind::Pending(op.clone()), operands.iter().cloned())
}

/// The arguments from `start` on, as a list of plain data.
pub fn data_frame<'a>(heap: &mut impl Heap<'a>, frame: &Term, start: u32) -> Term {
    let args = unary(heap, Op::Argument(FramePosition::From(start)), frame);
    unary(heap, Op::Snapshot(Shape::Data(5)), &args)
}
