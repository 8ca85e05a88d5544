/** What Run and Step through start: the learner's code with one of its tests, since a function alone does nothing. */
import { MAIN_FILES } from "../runner/languages.js";
import { innermost } from "../runner/steps.js";

/**
 * @typedef {import("./types.js").Exercise} Exercise
 * @typedef {import("../runner/steps.js").Step} Step
 * @typedef {{label: string, before: string, call: string, showsValue: boolean}} Trial
 */

const DRIVER = "__test__.py";

/** The test that failed last, or else the first. @param {Exercise} exercise @param {string} [failed] its label @returns {Trial | undefined} */
export function trialOf({ program }, failed) {
  const trials = [
    ...(program?.tests ?? []).map(({ label, before, call, gives }) => ({ label, before, call, showsValue: gives !== null })),
    ...(program?.examples ?? []).map(({ call, prints }) => ({ label: call, before: "", call, showsValue: !prints })),
  ];
  const trial = trials.find(({ label }) => label === failed) ?? trials[0];
  return trial?.before || trial?.call ? trial : undefined;
}

/** A file of its own, so that the learner's lines keep their numbers. It takes itself out of a traceback. @param {Trial} trial */
const pythonDriver = ({ before, call, showsValue }) => `try:
    exec(${JSON.stringify(before)})
    __file__ = __file__.replace("${DRIVER}", "${MAIN_FILES.python}")
    exec(compile(open(__file__).read(), __file__, "exec"))
    __value__ = __import__("pyodide.code").code.eval_code(${JSON.stringify(call)}, globals(), filename="<test>")
    if hasattr(__value__, "__await__"):
        __value__ = __import__("asyncio").run(__value__)
    ${showsValue ? "print(repr(__value__))" : ""}
except BaseException as __error__:
    __error__.__traceback__ = __error__.__traceback__.tb_next
    raise
`;

/** What comes before shares the first line, for the same reason. @param {string} code @param {Trial} trial */
function withJavaScriptTrial(code, { before, call, showsValue }) {
  const show = '.then((value) => console.log(typeof value === "string" ? JSON.stringify(value) : value))';
  const called = `Promise.resolve(eval(${JSON.stringify(call)}))${showsValue ? show : ""};`;
  return `${before && `${before.replaceAll("\n", " ")}; `}${code}\n;${call && called}`;
}

/** @param {Exercise} exercise @param {string} code @param {Trial | undefined} trial @returns {import("../runner/program.js").Program} */
export function programOf({ language, files }, code, trial) {
  const main = MAIN_FILES[language];
  const isDriven = trial && language === "python";
  const texts = {
    ...files,
    [main]: trial && !isDriven ? withJavaScriptTrial(code, trial) : code,
    ...(isDriven && { [DRIVER]: pythonDriver(trial) }),
  };
  return { entry: isDriven ? DRIVER : main, files: Object.entries(texts).map(([name, text]) => ({ name, text })) };
}

/** The driver's lines are not the learner's. Its frame is kept only for the variables of a test's call. @param {Step[]} steps */
export function withoutDriver(steps) {
  return steps
    .filter((step) => innermost(step).file !== DRIVER || step.event === "end")
    .map((step) => {
      const [outer, ...inner] = step.frames;
      if (outer.file !== DRIVER) return step;
      const isInProgram = inner[0]?.name === MAIN_FILES.python;
      return { ...step, frames: isInProgram ? inner : [{ ...outer, name: "The test", line: 0 }, ...inner] };
    });
}
