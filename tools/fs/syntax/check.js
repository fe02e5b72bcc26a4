// Reads a JSON list of paths, and prints their syntax errors.
const { spawnSync } = require("child_process");
const { readFileSync } = require("fs");
const vm = require("vm");

const describe = (report) => ({
  line: Number(/^(?:source|\[stdin\]):(\d+)/m.exec(report)?.[1] ?? 1),
  message: [...report.matchAll(/^\w*Error: (.*)/gm)].at(-1)?.[1] ?? "invalid syntax",
});

function asScript(source) {
  try {
    vm.compileFunction(source, [], { filename: "source" });
  } catch (error) {
    return describe(error.stack);
  }
}

function asModule(source) {
  try {
    new vm.SourceTextModule(source);
  } catch {
    // Only the command line says where in a module the error is.
    return describe(spawnSync(process.execPath, ["--input-type=module", "--check"], { input: source, maxBuffer: 16 << 20 }).stderr.toString());
  }
}

function check(path) {
  const source = readFileSync(path, "utf8").replace(/^\uFEFF/, "").replace(/^#!/, "//");
  if (path.endsWith(".mjs")) return asModule(source);
  const script = asScript(source);
  if (!script || path.endsWith(".cjs") || !/\b(import|export|await)\b/.test(source)) return script;
  // A .js file may be either. The reading that gets further is the one that was meant.
  const module = asModule(source);
  return module && (module.line >= script.line ? module : script);
}

const paths = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(paths.map((path) => ({ path, ...check(path) })).filter((problem) => problem.message)));
