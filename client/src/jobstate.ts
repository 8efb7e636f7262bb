// The rule that tells from a reply what has become of a job. It is internal/jobstate, whose
// comments give the reasons, and testdata/jobs.json holds the cases of both. Only Go looks for a state
// in what is not JSON: this client never takes that for a success.

import { max } from "./timer.ts";

/** What a reply says of its job. */
export interface Verdict {
  outcome: "running" | "succeeded" | "failed" | "unknown";
  /** What decided, such as ".data.status"; "" for the reply as a whole. */
  field: string;
  value: unknown;
}

// What a word says of a job. Where two fields disagree, the later class wins.
const NONE = 0;
const UNREADABLE = 1;
const ACKNOWLEDGED = 2;
const SUCCESS = 3;
const OVER = 4;
const READY = 5;
const ENDED = 6;
const RUNNING = 7;
const FAILURE = 8;

type Field = [value: unknown, path: string, name: string];
type State = [kind: number, field?: Field];

const successWord = /^(succeed(ed)?|success(ful)?|ok|up|pass(ed)?|healthy)$/;
const failureWord =
  /^(fail(ed|ure)?|error(s|ed)?|cancell?ed|aborted|killed|timed?out|expired|crashed|revoked|dead|unauthorized|unstable|rejected|fault(ed)?|discarded|moderated|declined|denied|voided|not(built|run|found)|partiallysucceeded)$/;
const stateName = /^stat(us|e)$/;
const doneFlag = /^(done|completed?|finished|ready)$/;
const busyFlag = /^(building|running|pending|processing|inprogress)$/;
const wrapper = /^(data|result|status|state|properties|attributes|metadata|job|task|run|operation)$/;
const exitCodeName = /^exit(code|status)$/;
const resultName = /^(result|outcome)$/;
const outcomeName = /^(conclusion|resultstate|finalstatus|exit(code|status))$/;

const isText = (value: unknown) => typeof value === "string";
const isObject = (value: unknown): value is object => Object(value) === value;
const isWord = (value: unknown): value is string =>
  isText(value) && /^(?=.*[a-z])(?!(.* ){3}).{0,80}$/is.test(value);
const isSet = (value: unknown): boolean =>
  isObject(value) ? Object.values(value).some(isSet) : !((value as number) ** 2 < 1);
const isFailure = (value: unknown, name: string) =>
  (/^(error(result|message)?|failures)$/.test(name) && isSet(value)) ||
  (failureWord.test(name) && value === true) ||
  (successWord.test(name) && value === false) ||
  (exitCodeName.test(name) && !isText(value) && isSet(value));
const isTrouble = (value: unknown, name: string) =>
  /failed|errored|^(exception|(has|num)errors?)$|^(err(or)?|failure)(msg|code|count|reason)$/.test(name) &&
  isSet(value);
const isUnfinishedProgress = (value: unknown, name: string) => name === "progress" && value !== 100;
const soundsUnwell = (value: unknown) =>
  isText(value) && !value[80] && (isBusy(value) || classOfWord(value) === FAILURE);
const endsLikeState = (name: string) =>
  !outcomeName.test(name) && /(stat(us|e)|phase|^statetype)$/.test(name);
const isBusy = (word: string) =>
  split(word).some((part) =>
    /^(pending|queued|running|processing|progress|start(ed|ing)|waiting|building|executing|uploading|not|still)$/.test(
      part,
    ),
  );

const split = (word: string) =>
  (word.match(/[A-Z]?[a-z]+|[A-Z]+/g) ?? [])
    .map((part) => part.toLowerCase())
    .filter(
      (part, _, all) => !all[1] || !/^(job|task|operation|workflow|execution|is|successfully)$/.test(part),
    );

const members = ([value, path]: Field): Field[] =>
  Array.isArray(value)
    ? (value as unknown[])
        .slice(0, 1e4)
        .flatMap((item, i): Field[] => (i < 99 || isObject(item) ? [[item, `${path}[${i}]`, ""]] : []))
    : Object.entries(isObject(value) ? value : {}).map(([key, item]) => [
        item,
        `${path}.${key}`,
        split(key).join(""),
      ]);
const member = (field: Field, key: string) => members(field).filter((f) => f[2] === key);
const descendants = (field: Field, depth = 5): Field[] =>
  depth ? members(field).flatMap((f) => [f, ...descendants(f, depth - 1)]) : [];

/** The worst of what the fields say, where false is NONE and true is UNREADABLE. */
const worst = (fields: Field[], classify: (...field: Field) => number | boolean) =>
  fields.reduce<State | undefined>((state, field) => {
    const kind = +classify(...field);
    return kind > (state?.[0] ?? NONE) ? [kind, field] : state;
  }, undefined);

function classOfWord(word: string): number {
  const parts = split(word).filter((part) => !stateName.test(part));
  const whole = parts.join("");
  if (successWord.test(whole)) return SUCCESS;
  if (/^(done|completed?|finished|processed|deployed|published|live|applied)$/.test(whole)) return OVER;
  if (/^(ready|available)$/.test(whole)) return READY;
  if (/^(ended|stopped|terminated|skipped|exited|closed|deleted)$/.test(whole)) return ENDED;
  if (failureWord.test(whole)) return FAILURE;
  const hedged = parts.some((part) => /^(not?|retry(ing)?|pending|waiting|upload)$/.test(part));
  if (parts.some((part) => failureWord.test(part))) return hedged ? ENDED : FAILURE;
  return parts[1] && !hedged && parts.some((part) => part !== "up" && classOfWord(part) < RUNNING)
    ? ENDED
    : RUNNING;
}

function classOfState(value: unknown, name: string): number {
  if (/^(null|""|{})$/.test(JSON.stringify(value))) return RUNNING;
  if (!isWord(value)) return UNREADABLE;
  return /status$/.test(name) && /^(ok|success)$/i.test(value) ? ACKNOWLEDGED : classOfWord(value);
}

const findFailure = (object: Field) =>
  worst(
    [...members(object), ...member(object, "response").flatMap((f) => member(f, "failures"))],
    (value, _, name) => isFailure(value, name) && FAILURE,
  );

const worse = (a?: State, b?: State) => (!a || (b && b[0] > a[0]) ? b : a);

function ownState(object: Field, fields: Field[]): State | undefined {
  const flag = worst(fields, (value, _, name) => {
    const busy = busyFlag.test(name);
    return (
      value === !!value && (busy || doneFlag.test(name)) && (value === busy ? RUNNING : value ? OVER : ENDED)
    );
  });
  let word = worst(fields, (value, _, name) => stateName.test(name) && classOfState(value, name));
  for (const named of [
    endsLikeState,
    (name: string) => /^(name$|stat)/.test(name) && stateName.test(object[2]),
  ])
    if (!word || word[0] === UNREADABLE)
      word =
        worst(fields, (value, _, name) => isWord(value) && named(name) && classOfState(value, name)) ?? word;
  if (flag?.[0] === OVER && (word?.[0] === RUNNING || word?.[0] === UNREADABLE)) return [ENDED, word[1]];
  return flag?.[0] === ENDED && word && word[0] !== ACKNOWLEDGED ? word : worse(word, flag);
}

const findOutcome = (fields: Field[], own: number) =>
  worst(
    fields
      .filter((f) => outcomeName.test(f[2]) || resultName.test(f[2]))
      .map((f) => [member(f, "name")[0]?.[0] ?? f[0], f[1], f[2]]),
    (value, _, name) => {
      if ((value === 0 || value === "0") && exitCodeName.test(name)) return SUCCESS;
      if (!isText(value)) return NONE;
      const kind = classOfWord(value);
      if (kind === SUCCESS || kind === OVER) return SUCCESS;
      const oneWord = !/[ ./]/.test(value);
      const failed = outcomeName.test(name)
        ? oneWord || own === ENDED
        : oneWord && (kind === FAILURE || kind === ENDED);
      return !!value && failed && FAILURE;
    },
  );

const tellsOfFailure = (value: unknown, _: string, name: string) =>
  isFailure(value, name) ||
  (isWord(value) &&
    (endsLikeState(name) || outcomeName.test(name) || (resultName.test(name) && !/[./]/.test(value))) &&
    classOfWord(value) === FAILURE);
const isBusyOrFailed = (value: unknown, _: string, name: string) =>
  isUnfinishedProgress(value, name) || (endsLikeState(name) && isWord(value) && soundsUnwell(value));
const wrapped = (object: Field, depth?: number) =>
  descendants(object, depth)
    .filter((f) => wrapper.test(f[2]))
    .flatMap(members);

function findDoubt(object: Field, claim?: number): State | undefined {
  if (claim === SUCCESS) return worst(wrapped(object, 1), tellsOfFailure);
  if (claim === OVER || claim === READY)
    return (
      worst(descendants(object, 2), (value, _, name) => isTrouble(value, name)) ??
      worst(descendants(object), tellsOfFailure)
    );
  if (claim === ACKNOWLEDGED)
    return worst(descendants(object), isBusyOrFailed) ?? worst(wrapped(object), tellsOfFailure);
  return undefined;
}

function findState(object: Field, depth: number): State | undefined {
  const fields = members(object);
  const own = ownState(object, fields);
  const [kind] = own ?? [NONE];
  const isOperation =
    member(object, "name").some((f) => isText(f[0]) && f[0].includes("operations/")) ||
    member(object, "metadata").some((f) => "@type" in Object(f[0]));
  if (!own && isOperation) return [RUNNING];
  let inner: State | undefined;
  if (depth && kind <= ACKNOWLEDGED)
    for (const f of fields)
      if (!fields[1] || wrapper.test(f[2])) inner = worse(inner, findState(f, depth - 1));
  if (inner || kind <= UNREADABLE || kind >= RUNNING) return inner ?? own;
  const ending =
    findFailure(object) ?? findOutcome(kind === OVER || kind === ENDED ? fields : [], kind) ?? own;
  const doubt = findDoubt(object, ending?.[0]);
  return doubt ? [ENDED, doubt[1]] : ending;
}

const findTraces = (body: Field) =>
  worst([body], (value) => soundsUnwell(value) && (!isWord(value) || max(classOfWord(value), RUNNING))) ??
  findFailure(body) ??
  worst(members(body), (value, _, name) =>
    /^(progress|percent(age)?|pct)(percent|complete)?$/.test(name) && typeof value === "number" && value < 100
      ? RUNNING
      : ((isWord(value) || /^(message|msg|detail)$/.test(name)) && soundsUnwell(value)) ||
        isTrouble(value, name) ||
        (name === "errors" && isSet(value)) ||
        name === "stage",
  ) ??
  worst(
    descendants(body),
    (value, _, name) =>
      stateName.test(name) ||
      doneFlag.test(name) ||
      busyFlag.test(name) ||
      (endsLikeState(name) && (isWord(value) || !isText(value))) ||
      isUnfinishedProgress(value, name) ||
      (/^((finish|complet|end)(ed|ion)?(at|time|date)|result|output)$/.test(name) && value === null),
  );

/** Judges a 2xx reply, whose body is parsed JSON. */
export function judge(status: number, body: unknown, first: boolean, sawAccepted: boolean): Verdict {
  const root: Field = [body, "", ""];
  const [kind, [value, field] = [undefined, ""]] = findState(root, 2) ?? findTraces(root) ?? [NONE];
  const unclear = first && (kind === READY || JSON.stringify(body) === "{}");
  let outcome: Verdict["outcome"] = "succeeded";
  if (kind === FAILURE) outcome = "failed";
  else if (status === 202 ? kind !== SUCCESS && kind !== OVER : kind === RUNNING && !sawAccepted)
    outcome = "running";
  else if (unclear || kind === ENDED || (kind === UNREADABLE && !sawAccepted)) outcome = "unknown";
  return { outcome, field, value };
}
