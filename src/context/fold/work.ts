import { listCalls, joinText } from "../../conversation/content.ts";
import type { ReplyEvent, UserEvent } from "../../conversation/events.ts";
import { STALE } from "../tuning.ts";
import type { HistoryEntry, HistoryUnit } from "../view/history.ts";
import { listStrings } from "./calls.ts";
import { memoize } from "./memo.ts";
import { isContent, type FileSection } from "./passages.ts";
import { isSameFile, namesFile, splitNames } from "./paths.ts";
import { type ContentSubject, classifyContent } from "./subject.ts";

const SCANNED_CHARS = 100_000;
/** A shorter line, such as `return x;`, does not tell where an edit was made. */
const DISTINCTIVE_LINE_CHARS = 20;
const WORD = /[\w$]{3,}/g;
const SPAN = /`[^`\n]{1,200}`|[\w$]+(?:[./][\w$]+)*\(?/g;
const LOOKS_LIKE_CODE = /^`|[a-z][A-Z]|[a-z]_[a-z]|\w\.[a-z]{2}|\($/;
const LINK = /https?:\/\/\S+/g;
const MOST_NAMED = 100;

/** A point in the conversation's time. */
export interface WorkMoment {
  /** It is measured in turns, and a turn that only reads counts as a fraction of one. */
  time: number;
  /** How many messages the user had sent. */
  userMessages: number;
}

interface Step extends WorkMoment {
  event: ReplyEvent | UserEvent;
  words: ReturnType<typeof indexWords>;
  edited: string[];
  /** The files in a diff that came with the user's message, as for a review. The message is about them. */
  reviewed: string[];
  /** It changed files, by an edit or by a command. */
  changes: boolean;
  /** The last reply up to here gave the user an answer, and left no check failing. */
  isAnswered: boolean;
}

const indexWords = memoize((event: ReplyEvent | UserEvent) => {
  const texts =
    event.type === "user" ? [event.text] : [joinText(event.parts), ...listCalls(event.parts).flatMap(listStrings)];
  const text = texts.join("\n").slice(0, SCANNED_CHARS);
  const lines = text.split(/\n|\\n/).map((line) => line.replace(/^[-+]/, "").trim());
  return {
    text,
    names: new Set(text.match(WORD)),
    lines: new Set(lines.filter(({ length }) => length >= DISTINCTIVE_LINE_CHARS)),
    pieces: new Set(splitNames(text)),
    files: new Map<string, boolean>(),
    sections: new WeakMap<FileSection, boolean>(),
  };
});

/** Lists the identifiers and paths that a message names, each split into its words. */
const listNamedCode = memoize(({ text }: UserEvent): string[][] => {
  const spans = text.slice(0, SCANNED_CHARS).replace(LINK, " ").match(SPAN) ?? [];
  const named = [...new Set(spans.filter((span) => LOOKS_LIKE_CODE.test(span)))].slice(0, MOST_NAMED);
  return named.map((span) => span.match(WORD) ?? []).filter((words) => words.length > 0);
});

/** Records which files and names the conversation touched, and when. The rules in staleness.ts query it. */
export class WorkTimeline {
  readonly now: WorkMoment = { time: 0, userMessages: 0 };
  /** The result of the last test, build or lint command, if it failed. */
  openFailure?: HistoryEntry;
  readonly #steps: Step[] = [];
  readonly #userSteps: Step[];
  readonly #changes: Step[];
  readonly #moments = new Map<HistoryUnit, WorkMoment>();
  readonly #uses = new Map<string, Step[]>();
  readonly #absences = new Map<string, number>();
  readonly #proposal?: Step;
  #lastNewSubject?: number;

  constructor(units: readonly HistoryUnit[]) {
    let isAnswered = false;
    const attached: string[] = [];
    for (const unit of units) {
      const event = unit.entries[0]?.event;
      const subjects = unit.entries
        .filter(isContent)
        .map((entry) => this.#trackFailure(entry, classifyContent(entry.event)));
      if (event?.type === "attachment")
        attached.push(...subjects.flatMap(({ kind, files }) => (kind === "diff" ? files : [])));
      if (event?.type === "user") this.now.userMessages += 1;
      if (event?.type === "reply")
        this.now.time += subjects.length > 0 && subjects.every(isReading) ? STALE.readingTurn : 1;
      if (event?.type === "user" || event?.type === "reply") {
        const edited = subjects.flatMap(({ kind, files }) => (kind === "edit" ? files : []));
        const changes = edited.length > 0 || subjects.some(({ writes }) => writes);
        if (event.type === "reply") isAnswered = unit.isAnswer === true;
        const words = indexWords(event);
        this.#steps.push({
          ...this.now,
          event,
          words,
          edited,
          reviewed: attached.splice(0),
          changes,
          isAnswered: isAnswered && !this.openFailure,
        });
      }
      // An attachment comes just before its message.
      this.#moments.set(unit, {
        ...this.now,
        userMessages: this.now.userMessages + Number(event?.type === "attachment"),
      });
    }
    this.#userSteps = this.#steps.filter(({ event }) => event.type === "user");
    this.#changes = this.#steps.filter(({ changes }) => changes);
    const answer = this.#steps.findLast((step) => step.event.type === "reply" && step.isAnswered);
    if (!this.#steps.some(({ userMessages, changes }) => userMessages === answer?.userMessages && changes))
      this.#proposal = answer;
  }

  findMoment({ unit }: HistoryEntry): WorkMoment {
    return this.#moments.get(unit) ?? this.now;
  }

  /** Returns when the entry arrived or any of `files` was last mentioned, whichever is later. */
  findLastUse(entry: HistoryEntry, files: string[]): WorkMoment {
    const uses = files.flatMap((file) => this.#listUses(file).at(-1) ?? []);
    return uses.reduce<WorkMoment>(
      (a, b) => (b.time > a.time || b.userMessages > a.userMessages ? b : a),
      this.findMoment(entry),
    );
  }

  /** Returns when any of `files` was last edited, or without `files`, when any file was. */
  findLastEdit(files?: string[]): WorkMoment | undefined {
    const isOurs = (path: string): boolean => files?.some((file) => isSameFile(file, path)) ?? true;
    return this.#changes.findLast(({ edited }) => edited.some(isOurs));
  }

  /** Returns when the user last sent a diff of any of `files`. */
  findLastReview(files: string[]): WorkMoment | undefined {
    return this.#userSteps.findLast(({ reviewed }) =>
      reviewed.some((path) => files.some((file) => isSameFile(file, path))),
    );
  }

  /** The longest time for which the work left one of `files` after editing it, and then came back to it. */
  measureLongestAbsence(files: string[]): number {
    for (const file of files.filter((each) => !this.#absences.has(each))) {
      const uses = this.#listUses(file);
      const firstEdit = uses.findIndex(({ edited }) => edited.some((path) => isSameFile(file, path)));
      const times = firstEdit < 0 ? [] : uses.slice(firstEdit).map(({ time }) => time);
      this.#absences.set(
        file,
        times.reduce((most, time, at) => Math.max(most, time - (times[at - 1] ?? time)), 0),
      );
    }
    return Math.max(0, ...files.map((file) => this.#absences.get(file) ?? 0));
  }

  /** Whether the model's last answer named the file and came with no change. Such an answer is a proposal. */
  isProposed(files: string[]): boolean {
    const proposal = this.#proposal;
    return proposal !== undefined && files.some((file) => this.#listUses(file).includes(proposal));
  }

  /** Whether any file was changed after `moment`. */
  hasChangedSince({ time }: WorkMoment): boolean {
    return (this.#changes.at(-1)?.time ?? -Infinity) > time;
  }

  isNamedByUser(files: string[]): boolean {
    return files.some((file) => this.#listUses(file).some(({ event }) => event.type === "user"));
  }

  /** When the user or the model last named the definition or quoted a line of it. */
  findLastTouch(section: FileSection): WorkMoment | undefined {
    return this.#steps.findLast(({ words: { names, lines, sections } }) => {
      const isTouched =
        sections.get(section) ??
        (names.has(section.name?.split(".").at(-1) ?? "") || section.lines.some((line) => lines.has(line.trim())));
      sections.set(section, isTouched);
      return isTouched;
    });
  }

  /** Returns when the user next sent a message after `moment`. */
  findNextUserMessage(moment: WorkMoment): WorkMoment | undefined {
    return this.#userSteps[moment.userMessages];
  }

  /** Whether, after `moment`, the user moved from a finished task to a new subject. */
  hasNewSubjectSince(moment: WorkMoment): boolean {
    this.#lastNewSubject ??= this.#findLastNewSubject();
    return this.#lastNewSubject > moment.userMessages;
  }

  /** A follow-up belongs to the task before it. Of several messages in a row, only the last is judged. */
  #findLastNewSubject(): number {
    let start = 0;
    for (const [at, { event, isAnswered }] of this.#steps.entries()) {
      if (event.type !== "user" || !isAnswered || this.#steps[at + 1]?.event.type === "user") continue;
      if (startsNewSubject(event, this.#steps.slice(start, at))) start = at;
    }
    return start === 0 ? 0 : (this.#steps[start]?.userMessages ?? 0);
  }

  #trackFailure(entry: HistoryEntry, subject: ContentSubject): ContentSubject {
    if (subject.verdict) this.openFailure = subject.verdict === "failed" ? entry : undefined;
    return subject;
  }

  #listUses(file: string): Step[] {
    const [piece] = splitNames(file.slice(file.lastIndexOf("/") + 1));
    const isUse = ({ words: { text, pieces, files }, edited, reviewed }: Step): boolean => {
      if (edited.includes(file) || reviewed.some((path) => isSameFile(file, path))) return true;
      if (piece !== undefined && !pieces.has(piece)) return false;
      if (!files.has(file)) files.set(file, namesFile(text, file));
      return files.get(file) === true;
    };
    const uses = this.#uses.get(file) ?? this.#steps.filter(isUse);
    this.#uses.set(file, uses);
    return uses;
  }
}

/** The task changed something, and most of the code that the message names never came up in it. */
function startsNewSubject(message: UserEvent, task: Step[]): boolean {
  if (!task.some(({ changes }) => changes)) return false;
  const isKnown = (word: string): boolean => task.some(({ words }) => words.names.has(word));
  const named = listNamedCode(message);
  return named.filter((words) => !words.every(isKnown)).length > named.length * STALE.newSubjectShare;
}

function isReading({ kind }: ContentSubject): boolean {
  return kind === "file" || kind === "outline";
}
