// Small players in place of the browser's own, which stay for a reader who has scripts turned off.
(() => {
  const root = document.documentElement;
  if (root.classList.contains("aeq-players")) return;
  root.classList.add("aeq-players");

  document.addEventListener("click", (event) => {
    const player = event.target.closest(".aeq .player");
    if (!player) return;
    const audio = player.querySelector("audio");
    const contour = event.target.closest("svg");
    // A failed load is final until the next one is asked for.
    if (audio.error) audio.load();
    if (!contour && !audio.paused) return audio.pause();
    if (contour && !audio.paused && audio.duration) {
      const box = contour.getBoundingClientRect();
      audio.currentTime = (audio.duration * (event.clientX - box.left)) / box.width;
    }
    // A clip that another one interrupts rejects too; one that cannot play is marked below.
    audio.play().catch(() => {});
  });

  const show = ({ target: audio, type }) => {
    if (type === "play") {
      for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    }
    const player = audio.closest?.(".aeq .player");
    if (!player) return;
    // Replies are compared from their start, so the button stops a clip; it does not hold its place.
    if (type === "pause" && audio.paused) audio.currentTime = 0;
    const playing = !audio.paused && !audio.error;
    player.classList.toggle("playing", playing);
    player.classList.toggle("failed", Boolean(audio.error));
    const button = player.querySelector("button");
    button.ariaLabel = `${audio.error ? "Try again to play" : playing ? "Stop" : "Play"} ${button.dataset.clip}`;
    player.style.setProperty("--played", `${playing ? (100 * audio.currentTime) / audio.duration || 0 : 0}%`);
  };
  // Media events do not bubble, so they are caught on the way down.
  for (const type of ["play", "pause", "timeupdate", "emptied", "error"]) {
    document.addEventListener(type, show, true);
  }
})();
