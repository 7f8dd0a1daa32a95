//! Programs whose work is to read and write files, or to talk to a service.

use super::row::Does::*;
use super::row::{ProgramRow, row};
use super::{configurable, wrappers};

#[rustfmt::skip]
pub static EXTENSIBLE: &[ProgramRow] = &[
    row("typedoc", All(&[RunsConfig("typedoc.config typedoc"),
        LoadsSettings("tsconfig", "typedocOptions", "plugin typedocOptions.plugin")])),
    row("jsdoc", All(&[LoadsSettings("jsdoc", "jsdoc", "plugins"), LoadsFlags("--configure"),
        Parses("runs the `publish.js` of its `--template`", configurable::jsdoc_template)])),
    row("tslint", ByFlag("-r --rules-dir -s --formatters-dir", &Unreadable, &Reads)),
    row("protoc", ByFlag("--plugin", &Unreadable, &Reads)),
    row("pandoc", All(&[ByFlag("-F --filter -L --lua-filter --pdf-engine-opt -d --defaults", &Unreadable, &Reads),
        Parses("unknown with a `--pdf-engine` other than pdflatex, xelatex and typst", configurable::pdf_engine)])),
    row("spectral", RunsConfig(".spectral spectral")),
    row("prebundle", RunsConfig("prebundle.config")),
    row("vite-bundle-visualizer", All(&[Like("vite build"), OpensPage])),
    row("stylus", LoadsFlags("-u --use")),
    row("formatjs", LoadsFlags("--format")),
    row("xo", RunsConfig("xo.config .xo-config")),
    row("oxlint", RunsConfig("oxlint.config .oxlintrc")),
    row("oxfmt", RunsConfig("oxfmt.config")),
    row("markdownlint", All(&[RunsConfig(".markdownlint"), LoadsFlags("-r --rules")])),
    row("markdownlint-cli2", RunsConfig(".markdownlint-cli2 .markdownlint")),
    row("textlint", All(&[RunsConfig(".textlintrc"), ByFlag("--rulesdir", &Unreadable, &Reads)])),
    row("remark", RunsConfig(".remarkrc")),
    row("rehype", RunsConfig(".rehyperc")),
    row("html-validate", RunsConfig(".htmlvalidate")),
    row("cspell cspell-cli", RunsConfig("cspell.config")),
    row("secretlint", RunsConfig(".secretlintrc")),
    row("depcruise dependency-cruiser dependency-cruise", RunsConfig(".dependency-cruiser")),
    row("syncpack", RunsConfig("syncpack.config .syncpackrc")),
    row("taze", All(&[RunsConfig("taze.config"), ByFlag("-i --install -u --update", &Installs, &Reads)])),
    row("npm-check-updates ncu", All(&[RunsConfig(".ncurc"), ByFlag("-d --doctor", &Unreadable, &Reads)])),
    row("simple-git-hooks", RunsConfig("simple-git-hooks .simple-git-hooks")),
    row("svgo", RunsConfig("svgo.config")),
    row("pwa-assets-generator", RunsConfig("pwa-assets.config")),
    row("openapi-ts", RunsConfig("openapi-ts.config")),
    row("orval", All(&[RunsConfig("orval.config"), RunsSettings("orval.config", "orval", "*.hooks.afterAllFilesWrite")])),
    row("kubb", All(&[RunsConfig("kubb.config"), RunsSettings("kubb.config", "kubb", "hooks.done")])),
    row("redocly", LoadsSettings("redocly .redocly", "redocly", "plugins")),
    row("i18next i18next-parser i18next-cli i18next-scanner", RunsConfig("i18next-parser.config i18next.config i18next-scanner.config")),
    row("style-dictionary", RunsConfig("config")),
    row("panda", RunsConfig("panda.config")),
    row("unocss", RunsConfig("uno.config unocss.config")),
    row("next-sitemap", RunsConfig("next-sitemap.config")),
    row("fumadocs-mdx", RunsConfig("source.config")),
    row("contentlayer contentlayer2", RunsConfig("contentlayer.config")),
    row("wagmi", RunsConfig("wagmi.config")),
    row("fantasticon", RunsConfig(".fantasticonrc fantasticonrc")),
    row("mjml", RunsConfig(".mjmlconfig")),
    row("velite", RunsConfig("velite.config")),
    row("workbox", All(&[RunsConfig("workbox-config"), Parses("or the one in its operand", configurable::config_in_operand)])),
    row("bob", RunsConfig("bob.config babel.config")),
    row("plop", RunsConfig("plopfile")),
    row("purgecss", RunsConfig("purgecss.config")),
    row("npmpkgjsonlint", RunsConfig("npmpackagejsonlint.config .npmpackagejsonlintrc")),
    row("lockfile-lint", RunsConfig("lockfile-lint.config .lockfile-lintrc")),
    row("relay-compiler", RunsConfig("relay.config")),
    row("jscodeshift", ByFlag("-t --transform", &LoadsFlags("-t --transform"), &RunsConfig("transform"))),
    row("shadcn shadcn-ui shadcn-vue shadcn-svelte", BySubcommand(&[("add init", Installs), ("build diff -", Reads)])),
    row("langium", BySubcommand(&[("generate", Reads)])),
    row("camoufox-js", BySubcommand(&[("fetch path remove version", Reads)])),
    row("msw", BySubcommand(&[("init", Reads)])),
    row("parcel", All(&[RunsConfig("postcss.config .postcssrc"), LoadsSettings(".parcelrc", "parcel", "* *.*"),
        ByFlag("--open", &OpensPage, &Reads)])),
    row("browserify watchify", All(&[Parses("loads the transforms and plugins in its flags", configurable::browserify),
        LoadsSettings("", "browserify", "transform")])),
    row("microbundle preconstruct", RunsFiles("babel.config .babelrc postcss.config")),
    row("pretty-quick", Runs("prettier .")),
    row("vue-tsc", LoadsSettings("tsconfig", "vue-tsc", "vueCompilerOptions.plugins")),
    row("tspc ttsc", LoadsSettings("tsconfig", "ts-patch", "compilerOptions.plugins.transform")),
    row("tsc-alias", All(&[LoadsFlags("-r --replacer"), LoadsSettings("tsconfig", "tsc-alias", "tsc-alias.replacers.*.file")])),
    row("cz git-cz commitizen", LoadsSettings(".czrc .cz", "config", "path commitizen.path")),
    row("jsonlint marked-man", Reads),
    row("napi", RunsFlags("--pipe")),
    row("ajv autocannon auto-changelog conventional-changelog html-minifier html-minifier-terser htmlhint node-sass peggy pegjs \
         wait-on", Parses("loads any module that a flag names", configurable::plugins_in_any_flag)),
    row("cpx cpx2", All(&[RunsFlags("-c --command"), LoadsFlags("-t --transform")])),
    row("json-server", Parses("loads each module among its arguments", configurable::modules_in_arguments)),
    row("gh-pages", LoadsFlags("--before-add --beforeAdd")),
    row("http-server hs", ByFlag("-o", &OpensPage, &Reads)),
    row("live-server", ByFlag("--no-browser", &LoadsFlags("--middleware"), &OpensPage)),
    row("browser-sync", ByFlag("--no-open", &RunsConfig("bs-config"), &OpensPage)),
    row("source-map-explorer", ByFlag("--json --tsv --html", &Reads, &OpensPage)),
    row("webpack-bundle-analyzer", ByFlag("-O --no-open", &Reads, &OpensPage)),
];

pub const BUILTINS: &str = ": true false [ [[ test echo printf exit return break continue set unset export wait sleep kill pkill \
    killall umask ulimit type hash which where pwd shopt trap local let read jobs disown clear cls tput stty tty date seq yes \
    compgen";

#[rustfmt::skip]
pub static UTILITIES: &[ProgramRow] = &[
    row(BUILTINS, Reads),
    row("cat cp mv rm rmdir unlink mkdir ln ls touch chmod chown chgrp install mktemp mkfifo stat du df file tree readlink realpath \
         dirname basename head tail tee wc sort uniq cut tr grep egrep fgrep diff cmp comm join patch paste column \
         fold nl rev tac split shuf truncate dd sync iconv dos2unix envsubst strings jq yq xmllint xxd od hexdump base64 expr bc \
         sha1sum sha256sum sha512sum shasum md5sum md5 cksum zip unzip gzip gunzip zcat bzip2 xz zstd brotli 7z ditto \
         rsync scp sftp curl wget nc ping dig nslookup lsof fuser ps pgrep pidof free uptime vm_stat \
         taskkill tasklist wmic netstat ss ifconfig uname sw_vers lsb_release whoami id hostname nproc sysctl getconf ldd otool \
         printenv openssl gpg ssh-keygen ssh-keyscan ssh-add mkcert uuidgen codesign xattr plutil lipo strip pbcopy \
         copy xcopy robocopy del rd mklink subst icacls attrib shred ldconfig security secret-tool hdiutil age age-keygen \
         dir findstr clip xsel wl-copy cygpath wslpath getent defaults systeminfo system_profiler fc-list fc-match \
         locale ipconfig top journalctl nvidia-smi pbpaste xclip say notify-send lz4 pigz unrar cpio ar nm objdump readelf \
         spctl reg certutil ipcs ipcrm", Reads),
    row("alias", Parses("runs the command of each alias, with unknown arguments", wrappers::alias)),
    row("tar gtar bsdtar", RunsFlags("--to-command --use-compress-program")),
    row("rg", RunsFlags("--pre")),
    row("sed gsed", Parses("unknown where its script has the command or the flag `e`", wrappers::sed)),
    row("perl", Parses("unknown, except for inline code that only works on text", wrappers::perl)),
    row("awk gawk mawk", Parses("unknown where its program starts a command", wrappers::awk)),
];

#[rustfmt::skip]
pub static NATIVE: &[ProgramRow] = &[
    row("git-lfs git-cliff ffmpeg ffprobe convert magick cwebp optipng oxipng pngquant sips iconutil dot pdftoppm pdftotext pdfinfo \
         pyftsubset pyftmerge tesseract exiftool gifsicle jpegoptim avifenc rsvg-convert qpdf sox woff2_compress \
         gs identify mogrify montage pngcrush zopflipng jpegtran dwebp img2webp resvg potrace mutool pdfimages pdfunite \
         plantuml msgfmt msgmerge xgettext hunspell aspell \
         sqlite3 psql pg_dump pg_restore pg_isready createdb dropdb mysql mysqldump mongodump mongorestore redis-cli redis-server \
         syft grype trivy osv-scanner cosign aws gcloud gsutil az apt-get apt apt-cache dpkg dpkg-query rpm brew rustup ngrok cloudflared adb cloc tokei \
         rclone s3cmd kustomize mongod postgres pg_ctl initdb duckdb clickhouse-client dbmate sqlc scc aapt aapt2 sonar-scanner", Reads),
    row("cc c++ gcc g++ clang clang++ emcc pkg-config rustc swiftc rustfmt gofmt clang-format buf wasm-opt wasm-bindgen shellcheck shfmt \
         actionlint semgrep zizmor hadolint yamllint taplo gitleaks trufflehog lychee codespell ruff black isort flake8 mypy pyright \
         twine swiftlint swiftformat ktlint golangci-lint sqlfluff squawk stylua dotenv-linter ast-grep htmltest muffet wasm-tools", Reads),
];

#[rustfmt::skip]
pub static PACKAGES: &[ProgramRow] = &[
    row("rimraf del-cli premove trash shx mkdirp make-dir cpy cpr ncp copyfiles replace-in-file json wait-port \
         kill-port fkill only-allow patch-package husky pinst envinfo bestzip symlink-dir check-node-version \
         update-browserslist-db browserslist ts-patch electron-rebuild pod-install \
         detect-port cross-zip pino-pretty bunyan tap-spec tap-dot tap-arc snazzy lcov-result-merger mochawesome-merge marge", Reads),
    row("tsc tsgo svelte2tsx tsc-files tsc-multi tshy zshy tsd tstyche dtslint publint api-extractor \
         api-documenter dts-buddy dts-bundle-generator downlevel-dts flow flow-remove-types documentation type-coverage \
         gen-esm-wrapper ember-tsc glint genversion paraglide-js tsr ngc ng-packagr \
         tsc-silent tsc-strict typesync resolve-tspaths tscpaths fix-esm-import-path quicktype", Reads),
    row("esbuild swc sucrase terser uglifyjs ncc pkgroll bunchee mkdist sass \
         lessc lightningcss cleancss csso node-gyp node-gyp-build prebuildify \
         prebuild-install jison nearleyc lezer-generator pbjs pbts json2ts openapi-typescript \
         typescript-json-schema ts-json-schema-generator vscode-ext-gen elm-tooling pagefind imagemin bundlesize bundlewatch \
         sharp gzip-size svg-sprite ttf2woff2 write-good cdxgen license-report", Reads),
    row("biome rome dprint standard semistandard ts-standard jshint alex vale typos ls-lint editorconfig-checker \
         sort-package-json sort-json sherif depcheck madge jscpd license-checker lit-analyzer ts-prune \
         ts-unused-exports es-check markdown-link-check linkinator solhint audit-ci ignore-sync \
         workspaces-to-typescript-project-references doctoc markdown-toc case-police vscode-tmgrammar-test vscode-tmgrammar-snap fallow cyclonedx-npm all-contributors installed-check \
         unimported dpdm node-sloc retire better-npm-audit license-checker-rseidelsohn licensee ls-engines check-dependency-version-consistency", Reads),
    row("lerna-changelog github-changes jsr codecov coveralls \
         sentry-cli crowdin openapi-generator-cli swagger-cli serve sirv surge", Reads),
];
