// Gradio runs this once, with `element` and `server` in scope. The address holds the place; users' text is only set as text.
const one = (selector) => element.querySelector(selector);
const [search, list, filter, systems] = ["[role=combobox]", "[role=listbox]", "select", ".systems"].map(one);
let sentences = []; // {key, label, words, passes}: those that pass the filter come first, in its order
let current = null;
let offered = [];
let active = 0;

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const draw = aeq.live(element, server, (view) => {
  ({ sentences, current } = view);
  if (!filter.length) filter.append(...view.filters.map(([key, label]) => new Option(label, key)));
  filter.value = view.filter;
  const names = (boxes) => JSON.stringify([...boxes].map((box) => box.value));
  if (names(systems.querySelectorAll("input")) !== names(view.systems)) {
    const box = ({ name, value }) => make("label", {}, make("input", { type: "checkbox", value }), make("bdi", {}, name));
    systems.replaceChildren(...view.systems.map(box));
  }
  systems.querySelectorAll("input").forEach((box, at) => (box.checked = view.systems[at].checked));
  if (list.hidden) close();
  else offer();
});

function go(sentence, others = {}) {
  current = sentence;
  aeq.keep({ sentence, ...others });
  draw();
}

function step(by) {
  const passing = sentences.filter(({ passes }) => passes);
  const at = passing.findIndex(({ key }) => key === current);
  if (passing.length) go(passing.at((at + by) % passing.length).key);
}

const label = () => sentences.find(({ key }) => key === current)?.label ?? "";

// Keyboards differ in their apostrophes, quotes and dashes, and accents are often left out.
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{P}`ʼ]/gu, "");

// A search also finds what the filter hides.
function offer() {
  const wanted = search.value === label() ? [] : plain(search.value).split(/\s+/).filter(Boolean);
  const has = (text) => wanted.every((word) => text.includes(word));
  offered = sentences.filter(({ label, words, passes }) => (wanted.length ? has(plain(`${label} ${words}`)) : passes));
  const aside = () => make("span", { className: "muted" }, " Hidden by the filter; choose it to show all.");
  const options = offered.map((one, at) =>
    make("li", { id: `sentence-${at}`, role: "option", dir: "auto", onclick: () => pick(one) }, one.label, one.passes ? "" : aside()),
  );
  list.replaceChildren(...(options.length ? options : [make("li", { className: "muted" }, wanted.length ? "No sentence has these words." : "Type to search all sentences.")]));
  list.hidden = false;
  search.ariaExpanded = true;
  point(wanted.length ? 0 : offered.findIndex(({ key }) => key === current));
}

function point(at) {
  active = Math.max(0, Math.min(at, offered.length - 1));
  [...list.children].forEach((option, place) => (option.ariaSelected = place === active));
  search.setAttribute("aria-activedescendant", list.children[active].id);
  list.children[active].scrollIntoView({ block: "nearest" });
}

function pick({ key, passes }) {
  go(key, passes ? {} : { show: null });
  close();
}

function close() {
  list.hidden = true;
  search.ariaExpanded = false;
  search.value = label();
  if (document.activeElement === search) search.select();
}

one("#previous").onclick = () => step(-1);
one("#next").onclick = () => step(1);
// A filter starts at its plainest case, and leaving it stays where one is.
filter.onchange = () => go(filter.selectedIndex ? null : current, { show: filter.value });
systems.onchange = () => {
  const hidden = [...systems.querySelectorAll("input:not(:checked)")].map((box) => box.value);
  go(current, { hide: hidden.length ? hidden : "" });
};
// Wherever a click has left the caret, typing starts a search.
search.addEventListener("beforeinput", () => search.value === label() && search.select());
search.oninput = search.onclick = offer;
search.onblur = close;
// The box keeps the focus while its list is clicked.
list.onmousedown = (event) => event.preventDefault();
search.onkeydown = (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) list.hidden ? offer() : point(active + move);
  else if (event.key === "Enter" && !list.hidden && offered.length) pick(offered[active]);
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
};
