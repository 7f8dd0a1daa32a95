// Usage: validate.cjs SCHEMA < DOCUMENT. Exits 1, with the reasons, where the document does not fit.
const fs = require('node:fs');
const Ajv = require('ajv');

const ajv = new Ajv({ allErrors: true, format: 'full', schemaId: 'auto' });
ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'));
const validate = ajv.compile(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')));
if (!validate(JSON.parse(fs.readFileSync(0, 'utf8')))) {
  console.error(validate.errors);
  process.exitCode = 1;
}
