// What the page's components share: the visitor, the address, drawing a panel anew, and what a form held.
window.aeq = (() => {
  const ASK_AGAIN_MS = 2000;
  const address = () => new URLSearchParams(location.search);
  const panels = new Set();
  const redraw = () => panels.forEach((draw) => draw());

  let arrived;
  const visitor = new Promise((resolve) => (arrived = resolve));
  function arrive(key) {
    arrived((key ||= crypto.getRandomValues(new BigUint64Array(2)).join("-")));
    return key;
  }

  function keep(parameters) {
    const query = address();
    for (const [name, values] of Object.entries(parameters)) {
      query.delete(name);
      for (const value of [values ?? []].flat()) query.append(name, value);
    }
    if (`${query}` === `${address()}`) return;
    history.pushState(null, "", `?${query}`);
    tellTheFrame();
  }

  // A Space is a frame, and this is how it sets the address that its visitor sees.
  function tellTheFrame() {
    if (parent !== window) parent.postMessage({ queryString: location.search }, "https://huggingface.co");
  }
  addEventListener("popstate", tellTheFrame);
  addEventListener("popstate", redraw);

  function replace(drawn, html) {
    const folds = () => [...drawn.querySelectorAll("details[data-key]")];
    const open = new Map(folds().map((fold) => [fold.dataset.key, fold.open]));
    const focused = drawn.contains(document.activeElement) && document.activeElement.id;
    drawn.innerHTML = html;
    for (const fold of folds()) fold.open = open.get(fold.dataset.key) ?? fold.open;
    if (focused) document.getElementById(focused)?.focus();
  }

  // In a live panel, a <select data-parameter> sets that part of the address, and a
  // <button data-remove> asks the server to drop an upload. A view that is `unfinished` is asked for
  // again, and once it is finished so are all the others.
  function live(element, server, show = () => {}) {
    const drawn = element.querySelector("[data-drawn]");
    let latest = 0;
    let html = null;
    let unfinished = false;

    async function draw(once = []) {
      const turn = ++latest;
      drawn.ariaBusy = true;
      const view = await server.draw({ visitor: await visitor, address: [...once, ...address()] }).catch(() => null);
      if (turn !== latest) return;
      drawn.ariaBusy = false;
      drawn.classList.toggle("stale", !view);
      if (!view) return void setTimeout(() => turn === latest && draw(), ASK_AGAIN_MS);
      if (view.html !== html) replace(drawn, (html = view.html));
      show(view);
      if (view.unfinished) setTimeout(() => turn === latest && draw(), ASK_AGAIN_MS);
      else if (unfinished) setTimeout(redraw);
      unfinished = view.unfinished;
    }

    drawn.addEventListener("change", ({ target }) => {
      if (!target.dataset.parameter) return;
      keep({ [target.dataset.parameter]: target.value || null });
      draw();
    });
    drawn.addEventListener("click", ({ target }) => {
      if ("remove" in target.dataset) draw([["remove", target.dataset.remove]]).then(redraw);
    });
    panels.add(draw);
    draw();
    return draw;
  }

  // Gradio also reports the first tab as it draws it, which may be before the address has been read.
  let shown = null;
  function enter(tab, first) {
    if (tab === (shown ?? first)) return;
    shown = tab;
    for (const audio of document.querySelectorAll("audio")) audio.pause();
    if (tab !== (address().get("tab") ?? first)) keep({ tab });
  }

  // The form's fields by id, as they were before a reload and as they are now. A frame may be refused storage.
  let before = {};
  try {
    before = JSON.parse(sessionStorage.getItem("aeq-form")) ?? {};
  } catch {}
  const form = { ...before };
  const note = (id, value) => void (form[id] = value);
  // Once it has lost the server, Gradio sends no events, and a visitor may still type.
  document.addEventListener("input", ({ target }) => {
    if (target.matches(".block[id] textarea")) note(target.closest(".block").id, target.value);
  });
  addEventListener("pagehide", () => {
    try {
      sessionStorage.setItem("aeq-form", JSON.stringify(form));
    } catch {}
  });
  const lasting = async (value) => (value?.url && !(await fetch(value.url, { method: "HEAD" })).ok ? null : value);
  const noted = (ids, now) => Promise.all(ids.map((id, at) => lasting(before[id] ?? now[at]).catch(() => null)));

  // Gradio records with the browser's clean-up for calls, which flattens what the judge listens for.
  const devices = navigator.mediaDevices;
  const record = devices?.getUserMedia.bind(devices);
  const untouched = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
  if (devices) devices.getUserMedia = ({ audio }) => record({ audio: { ...audio, ...untouched } });

  // Browsers record speech as .webm and then call the file a video, which Gradio's audio box refuses.
  function asAudio({ target }) {
    if (target.files?.[0]?.type !== "video/webm" || !target.accept.includes("audio")) return;
    const chosen = new DataTransfer();
    chosen.items.add(new File([target.files[0]], target.files[0].name, { type: "audio/webm" }));
    target.files = chosen.files;
  }
  document.addEventListener("change", asAudio, true);

  // So that typing in a menu searches it, and does not add to what it shows.
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("input:is([role=combobox], [role=listbox]):not([readonly])")) setTimeout(() => target.select());
  });

  return { address, arrive, enter, keep, live, note, noted, redraw };
})();
