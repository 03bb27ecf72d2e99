/** How to read one program's log. A line that no pattern matches is trimmed as any other output is. */
export interface ProgramLogFormat {
  name: string;
  /** One line that matches it shows that the program ran. */
  signature: RegExp;
  /** The program's own counts and verdict. Nothing else ever says that a run passed. */
  totals?: RegExp;
  /** Matches the line that names a failure. */
  failure?: RegExp;
  /** Matches a failure line that heads a whole report, so that reports with one cause can be grouped. */
  report?: RegExp;
  /** The failure arose at a report's last stack frame, as in Python, and not at its first. */
  innermostLast?: boolean;
  /** Matches a failure's assertion or location. */
  detail?: RegExp;
  /** Matches the line of a test that passed. */
  passed?: RegExp;
  /** Matches banners and progress. */
  routine?: RegExp;
}

export const LOG_FORMATS: ProgramLogFormat[] = [
  {
    name: "vitest",
    signature: /^ (RUN|DEV) +v\d|^ Test Files {2}/,
    totals: /^ +(Test Files|Tests|Errors) {2}\d/,
    failure: /^ FAIL /,
    report: /^ FAIL /,
    detail: /^ ❯ \S.*:\d+:\d+$/,
    passed: /^ +✓ /,
    routine: /^ (RUN|DEV) +v\d|^ +↓ |^⎯+(\[\d+\/\d+\]⎯)?$|^ +(Start at|Duration) {2}/,
  },
  {
    name: "jest",
    signature: /^Test Suites: /,
    totals: /^(Test Suites|Tests): /,
    failure: /^FAIL |^ {2}● (?!Console$)/,
    report: /^ {2}● /,
    detail: /^ +(Expected|Received)\b|^ +at .*:\d+:\d+\)?$|^ +> +\d+ \|/,
    passed: /^PASS |^ +[✓√] /,
    routine: /^ +○ skipped |^Snapshots: +0 total|^Time: |^Ran all test suites/,
  },
  {
    name: "node:test",
    signature: /^TAP version |^[ℹ#] duration_ms /,
    totals: /^[ℹ#] (tests|pass|fail|cancelled [1-9])/,
    failure: /^ *(not ok \d|✖ )/,
    report: /^ *(not ok \d|✖ )/,
    detail: /^ *(location|error|expected|actual): |^test at /,
    passed: /^ *(ok \d+ - |✔ )/,
    routine:
      /^TAP version |^ *(# Subtest: |▶ |1\.\.\d+$|---$|\.\.\.$|(duration_ms|type|failureType|generatedMessage): )|^[ℹ#] (suites|duration_ms|\w+ 0$)/,
  },
  {
    name: "pytest",
    signature: /^=+ (test session starts|FAILURES|short test summary info) =|^=* ?\d+ (passed|failed).* in [\d.]+s/,
    totals: /^=* ?\d+ (passed|failed|error|skipped).* in [\d.]+ ?s/,
    failure: /^_{3,} .+ _{3,}$|^(FAILED|ERROR) \S/,
    report: /^_{3,} /,
    innermostLast: true,
    detail: /^E {3}|^> {3}|^\S+\.py:\d+: /,
    passed: /^\S+::.* PASSED\b|^(\[gw\d+\] \[ *\d+%\] )?PASSED |^(\S+ )?[.sx]+ +\[ *\d+%\]$/,
    routine:
      /^=+ (test session starts|FAILURES|short test summary info) =|^(platform \w+ --|cachedir:|rootdir:|plugins:|configfile:|collecting |-- Docs: )/,
  },
  {
    name: "unittest",
    signature: /^Ran \d+ tests? in [\d.]+s$/,
    totals: /^Ran \d+ tests? in |^(OK|FAILED)( \(.*\))?$/,
    failure: /^(FAIL|ERROR): \S+ \(/,
    report: /^(FAIL|ERROR): /,
    innermostLast: true,
    detail: /^ {2}File ".*", line \d+|^[\w.]*(Error|Exception)(: |$)/,
    passed: / \.\.\. ok$/,
    routine: /^[-=]{70}$/,
  },
  {
    name: "go test",
    signature: /^(=== RUN |--- (PASS|FAIL): |(ok {2}|FAIL|\? {3})\t)/,
    totals: /^FAIL\t|^PASS$/,
    failure: /^ *--- FAIL: |^panic: /,
    report: /^ *--- FAIL: /,
    detail: /^\s+\S+\.go:\d+|^\s+(Error|Error Trace|expected|actual) *:/,
    passed: /^ *--- PASS: |^ok {2}\t(?!.*(coverage: |\[no tests to run\]))/,
    routine: /^=== (RUN|PAUSE|CONT|NAME) |^\? {3}\t|^ok {2}\t.*\[no tests to run\]/,
  },
  {
    name: "cargo",
    signature: /^test result: |^running \d+ tests?$|^error\[E\d+\]|\b(Compiling|Checking) [\w-]+ v\d/,
    totals: /^test result: /,
    failure: /^test .* FAILED$| panicked at |^error(\[E\d+\])?: /,
    detail: /^ *(left|right): |^assertion |^ +--> /,
    passed: /^test .* \.\.\. ok$/,
    routine:
      /\b(Compiling|Checking|Downloaded|Downloading) [\w-]+ v\d|^running \d+ tests?$|^ +\d+: +(<.*)?(std|core|__rustc)::|^note: .*RUST_BACKTRACE|^ +\|$/,
  },
  {
    name: "Maven",
    signature: /^\[INFO\] (Scanning for projects|BUILD (SUCCESS|FAILURE))/,
    totals: /^(\[\w+\] )?Tests run: .*Skipped: \d+$|^\[INFO\] BUILD /,
    failure: /<<< (FAILURE|ERROR)!|^Failed tests: |^\[ERROR\] +\S+(\.java)?:\[?\d/,
    report: /<<< /,
    detail: /^\tat .*\.(java|kt):\d+\)$/,
    passed: /^(\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0, .*Time elapsed/,
    routine:
      /^\[INFO\] *($|-{3}|T E S T S|(Scanning|Building|Compiling|Recompiling|Copying|Using|Running|Download\w+|Surefire|skip|No sources|Nothing to|Changes detected|Total time:|Finished at:) )|^Running [\w.$]+$|^-{20,}$|^Download(ing|ed) from |^\[ERROR\] ($|-> \[Help|\[Help|To see the full|Re-run Maven|For more information)/,
  },
  {
    name: "gcc and clang",
    signature: /^\S+\.(c|cc|cpp|cxx|h|hpp|tcc):\d+:\d+: +((fatal )?error: |required from here)/,
    failure: /^\S+:\d+:\d+: +((fatal )?error: |required from here|note: .*requested here)/,
  },
  {
    name: "tsc",
    signature: /\berror TS\d+: /,
    totals: /^Found \d+ errors?\b/,
    failure: /\berror TS\d+: /,
    routine: /^ +~+$/,
  },
  {
    name: "eslint",
    signature: /^✖ \d+ problems? \(/,
    totals: /^✖ \d+ problems? \(/,
    failure: /^ +\d+:\d+ +error /,
  },
];

/** A stack frame inside a runtime, a test framework or a dependency. */
export const LIBRARY_FRAME =
  /^\s+(at |❯ )(.*(node_modules[\\/]|\/rustc\/)|(java|jdk|sun|org\.(junit|apache\.maven|gradle))\.)|^\s+\S.*\(node:[\w/]+:\d+:\d+\)$/;
