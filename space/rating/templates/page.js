// Gradio runs this once, with `element` (the page) and `server` in scope. Users' text is only ever set as text.
const one = (selector) => element.querySelector(selector);
const all = (selector) => [...element.querySelectorAll(selector)];
const show = (name, text) => (one(`[data-show="${name}"]`).textContent = text);
const user = one('[data-audio="user"]');
const reply = one('[data-audio="reply"]');
const nameField = one('[name="rater"]');

// The usual setting for a double click.
const DOUBLE_CLICK_MS = 500;
const SEND_AGAIN_MS = 2000;
const SEEK_SECONDS = 1;

let view = null; // the server's last answer
let answers = {}; // as shown
let unsent = {}; // the grades given on this page that the server does not have yet
let saving = false;
let sendAgain;
let active = 0; // the question that the number keys answer
let requests = Promise.resolve();
let skippedAt = -Infinity;
let seeking = null; // the player that was clicked last, until the rater does something else
let replyFollows = false;

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function warn(text) {
  Object.assign(one('[role="alert"]'), { textContent: text, hidden: !text });
}

// Who is rating, and where. A tab resumes by itself; the browser only offers the last name.
// Storage is refused inside some frames, and all of this is only a convenience.
function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(key, value);
    return window[storage].getItem(key) ?? "";
  } catch {
    return "";
  }
}

async function ask(action, request) {
  const silent = { error: "Not saved: the server does not answer.", retry: true };
  const found = (await server.ask({ action, rater: view?.rater ?? nameField.value, ...request }).catch(() => null)) ?? silent;
  const waiting = found.retry && (action === "grade" ? "Keep this page open: it tries again by itself." : "Try again later.");
  warn([found.error, waiting].filter(Boolean).join(" "));
  return found;
}

// One request at a time, so that an older grade never overwrites a newer one.
const inTurn = (step) => (requests = requests.then(step).catch(reportError));

const moving = () => element.ariaBusy === "true";
const unsaved = () => Object.keys(unsent).length > 0;

async function save() {
  clearTimeout(sendAgain);
  if (!unsaved()) return true;
  const sent = unsent;
  unsent = {};
  saving = true;
  const found = await ask("grade", { item: view.task.item, answers: sent });
  saving = false;
  if (found.error) {
    unsent = { ...sent, ...unsent };
    if (found.retry) sendAgain = setTimeout(() => inTurn(save), SEND_AGAIN_MS);
  } else {
    // With those that the rater has given in another tab.
    answers = { ...found.answers, ...unsent };
    mark(active);
  }
  show("saved", found.error ? "Not saved" : unsaved() ? "Saving…" : "Saved");
  return !found.error;
}

// Nothing leaves a reply before its grades are on disk.
function act(action, item = view?.task?.item) {
  if (moving() || (action === "skip" && performance.now() - skippedAt < DOUBLE_CLICK_MS)) return;
  if (action === "skip") skippedAt = performance.now();
  element.ariaBusy = true;
  inTurn(async () => {
    const found = (await save()) && (await ask(action, { item, browsing: view?.task?.rated }));
    element.ariaBusy = false;
    if (!found || found.error) return;
    if (action === "download") return download(found.ratings);
    if (action === "leave") {
      for (const storage of ["sessionStorage", "localStorage"]) remembered(storage, "aeq-rater", "");
      return location.reload();
    }
    const sameScene = view?.task?.scene === found.task?.scene;
    view = found;
    remembered("localStorage", "aeq-rater", view.rater);
    remembered("sessionStorage", "aeq-rater", view.rater);
    remembered("sessionStorage", "aeq-item", view.task?.item ?? "");
    draw(sameScene);
  });
}

function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ndjson" }));
  make("a", { href, download: `ratings-${view.rater}.jsonl` }).click();
}

function draw(sameScene) {
  const { task, place, total, rated, skipped } = view;
  for (const part of all("[data-view]")) part.hidden = !part.dataset.view.includes(task ? "task" : "finished");
  Object.assign(one("progress"), { max: total, value: rated + skipped });
  show("progress", task ? `${place + 1} of ${total}` : "Done");
  show("rater", view.rater);
  show("saved", "");
  show("tally", `You rated ${rated} of ${total} replies${skipped ? ` and skipped ${skipped}` : ""}. All is saved.`);
  one('[data-do="revisit"]').hidden = !skipped;
  one('.work [data-do="back"]').disabled = place === 0;
  document.activeElement?.blur();
  for (const audio of all("audio")) audio.pause();
  if (!task) return;

  show("scene", sameScene ? "Same situation" : "New situation");
  show("context", task.context);
  one(".earlier").replaceChildren(
    ...task.history.flatMap(({ said, audio }) => [
      make("p", {}, said),
      audio ? make("audio", { controls: true, src: audio, ariaLabel: "An earlier turn" }) : "",
    ]),
  );
  show("role", task.role && `The assistant's role: ${task.role}`);
  show("says", `“${task.says}”`);
  show("tone", task.tone && `There is no recording. The user's tone: ${task.tone}.`);
  show("turn", `Reply ${task.turn} of ${task.turns}`);
  show("reply", task.reply || (task.replyAudio ? "(no words)" : "(no reply)"));
  for (const [audio, source] of [[user, task.userAudio], [reply, task.replyAudio]]) {
    audio.parentElement.hidden = !source;
    if (source) audio.src = source;
  }
  answers = { ...task.answers };
  one(".questions").replaceChildren(...task.questions.map(question));
  mark(task.questions.findIndex(({ name }) => !(name in answers)));
  window.scrollTo(0, 0);
  if (one('[name="autoplay"]').checked) play(sameScene || !task.userAudio ? reply : user, true);
}

function question({ name, question, points, levels }, at) {
  const buttons = levels.map(({ label, meaning }, number) =>
    make(
      "button",
      { role: "radio", value: label, onclick: () => choose(at, number) },
      make("b", {}, label),
      make("kbd", {}, String(number + 1)),
      make("span", {}, meaning),
    ),
  );
  const weigh = make("summary", { className: "why" }, "What to weigh");
  return make(
    "div",
    { className: "question", role: "radiogroup", ariaLabel: name },
    make("b", {}, question),
    points.length ? make("details", {}, weigh, ...points.map((point) => make("p", {}, point))) : "",
    make("div", { className: "levels" }, ...buttons),
  );
}

// An invalid reply is asked nothing more.
const asked = () => view.task.questions.slice(0, answers.validity === view.task.voidedBy ? 1 : undefined);
const complete = () => asked().every(({ name }) => name in answers);

function mark(wanted) {
  active = Math.max(0, Math.min(wanted, asked().length - 1));
  all(".question").forEach((node, at) => {
    node.classList.toggle("active", at === active);
    node.classList.toggle("void", at >= asked().length);
    const chosen = answers[view.task.questions[at].name];
    for (const button of node.querySelectorAll("button")) button.ariaChecked = button.value === chosen;
  });
  one('[data-do="rate"]').disabled = !complete();
}

function choose(at, number) {
  const { name, levels } = view.task.questions[at];
  if (moving() || at >= asked().length || !levels[number]) return;
  answers[name] = unsent[name] = levels[number].label;
  show("saved", "Saving…");
  inTurn(save);
  mark(at + 1);
  one(".question.active").scrollIntoView({ block: "nearest" });
}

function play(audio, thenReply = false) {
  if (audio.parentElement.hidden) return;
  replyFollows = thenReply;
  if (!audio.paused) return audio.pause();
  audio.currentTime = 0;
  // A browser may refuse to play unasked; the controls still work.
  audio.play().catch(() => {});
}

for (const audio of [user, reply]) {
  for (const type of ["play", "pause", "emptied"]) {
    audio.addEventListener(type, () => audio.closest(".card").classList.toggle("sounding", !audio.paused));
  }
  // A clicked player would keep all the keys to itself. It gets ← and → from the page instead.
  audio.addEventListener("focus", () => {
    if (audio.matches(":focus-visible")) return;
    seeking = audio;
    audio.blur();
  });
}
user.addEventListener("ended", () => replyFollows && play(reply));

const keys = {
  enter: () => complete() && act("rate"),
  arrowleft: () => act("back"),
  s: () => act("skip"),
  u: () => play(user),
  r: () => play(reply),
  arrowup: () => mark(active - 1),
  arrowdown: () => mark(active + 1),
};
document.addEventListener("keydown", (event) => {
  if (!view?.task || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  // Someone who tabbed to a control expects Enter to press it.
  if (event.key === "Enter" && event.target.matches("button, summary")) return;
  if (event.key.startsWith("Arrow") && event.target.matches("audio")) return;
  const step = { ArrowLeft: -SEEK_SECONDS, ArrowRight: SEEK_SECONDS }[event.key];
  if (seeking && step) return void (seeking.currentTime += step);
  // By position too, since some keyboards need Shift for a digit.
  const digit = /^[1-9]$/.test(event.key) ? event.key : /^Digit([1-9])$/.exec(event.code)?.[1];
  const respond = digit ? () => choose(active, digit - 1) : keys[event.key.toLowerCase()];
  if (!respond) return;
  event.preventDefault();
  seeking = null;
  respond();
});

// Any button but a grade may put another view under the pointer, where the rest of a double click would land unseen.
let pressed = null;
const repeats = (click) =>
  click.detail > 1 ||
  // Not every touch screen counts taps.
  (click.pointerType === "touch" && click.timeStamp - pressed.timeStamp < DOUBLE_CLICK_MS);
element.addEventListener(
  "click",
  (event) => {
    if (!event.target.matches("audio")) seeking = null;
    if (event.detail) event.target.closest("button, summary")?.blur();
    if (pressed && repeats(event)) {
      event.preventDefault();
      return event.stopPropagation();
    }
    const button = event.target.closest("button:not([role=radio])");
    pressed = button && event;
    if (button?.dataset.do) act(button.dataset.do);
  },
  true,
);
one("form").addEventListener("submit", (event) => {
  event.preventDefault();
  act("start");
});
window.addEventListener("beforeunload", (event) => (unsaved() || saving) && event.preventDefault());

const resuming = remembered("sessionStorage", "aeq-rater");
nameField.value = resuming || remembered("localStorage", "aeq-rater");
nameField.focus();
// So that another name is typed in its place, and not after it.
nameField.select();
if (resuming) act("start", remembered("sessionStorage", "aeq-item"));
