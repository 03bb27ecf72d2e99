export const MB = 1024 * 1024;

/** The limits of size, nesting and rate that input can meet. docs/limits.md names those that a user is likely to meet. */
export const LIMITS = {
  /** A file that is read, edited, mentioned or pinned. */
  fileBytes: 32 * MB,
  /** How long a read or write waits for another program to let go of a file. */
  fileLockMs: 5000,
  /** What is kept of one command's or MCP tool's output. */
  outputBytes: 16 * MB,
  imageBytes: 5 * MB,
  /** A message that the user types or pastes. */
  messageBytes: 4 * MB,
  /** How long `tokenfold run` waits for the first byte of piped input. */
  pipedInputSeconds: 3,
  /** How long an ACP client may take to send an open file's text, and the endpoint to list its models. */
  acpLookupSeconds: 5,
  /** One message from an ACP client, which may hold a whole file or several images. */
  acpMessageBytes: 64 * MB,
  importBytes: 512 * MB,
  /** One line of an imported log. */
  recordBytes: 64 * MB,
  /** Depth of JSON from a model or a log, and of a parsed command. */
  nesting: 64,
  commandChars: 100_000,
  callsPerReply: 64,
  /** A reply that streams more calls is taken to be endless. */
  streamedCalls: 2000,
  editsPerCall: 500,
  readsPerCall: 100,
  /** A question to the user, and each of its choices. */
  questionChars: 2000,
  choices: 12,
  checklistSteps: 30,
  checklistStepChars: 200,
  /** A web page: its size, the time for each address, and how many redirects are followed. */
  webBytes: 10 * MB,
  webSeconds: 30,
  webRedirects: 5,
  webElements: 100_000,
  webNesting: 128,
  /** The workspace overview that precedes the first message, and the time allowed for building it. */
  briefTokens: 500,
  briefMs: 3000,
  /** The time that finding what depends on some definitions may take. */
  dependentsMs: 3000,
  /** Sub-agents in one `delegate` call. They cannot delegate in turn. */
  subAgents: 8,
  backgroundCommands: 8,
  /** Files scanned for secret and ignored ones, dependencies aside. Past it, a command needs approval. */
  surveyedFiles: 1_000_000,
  /** A larger secret file is not read, so its values are not masked. */
  secretFileBytes: 2 * MB,
  /** The time that git may take to say what a command would print. Past it, the command needs approval. */
  gitMs: 10_000,
  /** Paths that the sandbox hides or protects one by one. Past it, a command needs approval. */
  sandboxPaths: 1000,
  /** Files ignored by git that are copied before a command in the sandbox. The rest is read-only there. */
  sandboxCopiedFiles: 2000,
  sandboxCopiedBytes: 128 * MB,
  /** The most ports that are forwarded across a sandbox's boundary. */
  sandboxPorts: 512,
  /** Hits of one search, and names in one listing. */
  searchHits: 20_000,
  searchSeconds: 60,
  /** The longest timeout that a model may ask for. */
  commandSeconds: 3600,
  /** A longer text's tokens are estimated from samples. */
  countedChars: 2 * MB,
  /** A longer file gets no outline. */
  outlinedChars: 2 * MB,
  /** The time that parsing a file for its outline may take. */
  outlineMs: 10_000,
  /** The time that a model's pattern may take, in `recall` or to find a hit within a long line. */
  patternMs: 2000,
  /** The time that a diff may block the extension host. Past it, the whole text is used instead. */
  diffMs: 40,
  /** What the panel shows of one text, and of a running command. The editor opens the rest. */
  panelChars: 40_000,
  liveOutputChars: 4000,
  /** The definition around a selection goes with it if it has at most this many lines. */
  surroundingLines: 150,
  /** The changes of a larger run can be viewed, but not kept or undone in a review. */
  reviewedFiles: 300,
  reviewedChars: 16 * MB,
  /** The files that `@` completes. Any other can still be typed in full. */
  suggestedFiles: 50_000,
  /** A rules file, a skill, a saved prompt or a skill's other file. */
  guidanceBytes: MB,
  /** The most files in one folder of rules. */
  ruleFiles: 100,
  /** The depth of imports from one rules file to the next, and of subfolders in a folder of rules. */
  ruleDepth: 5,
  /** The most skills, and also the most saved prompts. */
  skills: 1000,
  /** The list of skills in a request. With the tool that loads them, it stays within 500 tokens. */
  skillListTokens: 400,
  /** A hook's default timeout, how much of its output the model gets, and how often a Stop hook may resume the run. */
  hookSeconds: 600,
  hookOutputChars: 4000,
  stopHookRetries: 3,
  /** The time that an MCP server may take to start, or to list its tools. */
  mcpStartSeconds: 90,
  mcpToolPages: 100,
  /** The time that the user may take to sign in to an MCP server. */
  mcpSignInSeconds: 300,
  /** What is sent of a server's instructions, and of one tool's description. */
  mcpTextChars: 4000,
  /** A larger file is left out of checkpoints. */
  checkpointFileBytes: 8 * MB,
  /** A folder that holds more gets no checkpoints. */
  checkpointFiles: 100_000,
  checkpointBytes: 1024 * MB,
  /** Where more lines differ, a file's change is one hunk, and a restore cannot keep the user's lines within it. */
  mergedLines: 2000,
  /** Of the files that one command changed without a saved copy, this many are named. */
  uncoveredNames: 50,
  /** Past this age or total size, the oldest checkpoints are removed. */
  checkpointDays: 30,
  checkpointStoreBytes: 2048 * MB,
  /** A workspace that holds more, ignored files included, is not copied for a comparison. */
  compareFiles: 500_000,
  compareBytes: 8192 * MB,
  /** What a workspace's links lead to outside it is copied too, up to these limits. */
  linkedFiles: 20_000,
  linkedBytes: 256 * MB,
  /** The most runs of each side of a comparison. */
  compareRepeats: 20,
  /** The most files that may differ from a git ref at which the workspace is copied. */
  filesAtRef: 2000,
  /** How often the provider's cache is renewed during one wait. */
  cacheRefreshes: 12,
  /** Common agents send this much of one result, so the baseline does too. */
  baselineLines: 2000,
  baselineBytes: 50 * 1024,
} as const;
