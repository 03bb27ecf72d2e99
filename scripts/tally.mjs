/** Counts vitest's results. Whatever did not pass has failed: a skipped test, a file that did not load, a stray error. */
export function tally(state) {
  const testModules = state.getTestModules();
  const tests = testModules.flatMap((file) => [...file.children.allTests()]);
  const passed = tests.filter((test) => test.result().state === "passed").length;
  const suites = testModules.flatMap((file) => [file, ...file.children.allSuites()]);
  const broken = suites.filter((suite) => suite.errors().length > 0).length;
  return { passed, failed: tests.length - passed + broken + state.getUnhandledErrors().length };
}
