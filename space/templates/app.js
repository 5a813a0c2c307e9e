// What the page's components share: the visitor, the address, and drawing a panel anew.
window.aeq = (() => {
  // The key to a visitor's uploads. Where a frame is refused storage, it lasts until a reload.
  let visitor = crypto.getRandomValues(new BigUint64Array(2)).join("-");
  try {
    localStorage.setItem("aeq-visitor", (visitor = localStorage.getItem("aeq-visitor") ?? visitor));
  } catch {}

  const ASK_AGAIN_MS = 2000;
  const address = () => new URLSearchParams(location.search);
  const panels = new Set();
  const boxes = {}; // by name: {send, empty}
  const redraw = () => panels.forEach((draw) => draw());

  function keep(parameters) {
    const query = address();
    for (const [name, values] of Object.entries(parameters)) {
      query.delete(name);
      for (const value of [values ?? []].flat()) query.append(name, value);
    }
    history.replaceState(history.state, "", `?${query}`);
    // A Space is a frame, and this is how it sets the address that its visitor sees.
    if (parent !== window) parent.postMessage({ queryString: `?${query}` }, "https://huggingface.co");
  }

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
      const view = await server.draw({ visitor, address: [...once, ...address()] }).catch(() => null);
      if (turn !== latest) return;
      drawn.ariaBusy = false;
      drawn.classList.toggle("stale", !view);
      if (!view) return;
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

  async function withFiles(inputs) {
    const sent = (box) => Promise.resolve(box?.send() ?? []).then((files) => ({ visitor, files }));
    const failed = (error) => ({ error: error.message });
    return Promise.all(inputs.map((value) => (value?.box ? sent(boxes[value.box]).catch(failed) : value)));
  }

  function enter(tab) {
    for (const audio of document.querySelectorAll("audio")) audio.pause();
    keep({ tab });
  }

  // So that typing in a menu searches it, and does not add to what it shows.
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("input:is([role=combobox], [role=listbox]):not([readonly])")) setTimeout(() => target.select());
  });

  return { firstTab: address().get("tab"), boxes, enter, keep, live, redraw, withFiles };
})();
