// The copy buttons and the downloads.

async function copy(button) {
  const command = button.previousElementSibling;
  // A page served over plain HTTP has no clipboard, so the text is left selected as well.
  getSelection().selectAllChildren(command);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(command.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function loadArchive(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).blob();
}

async function save(link, atPrice) {
  const [{ archive }, alert] = [one("#verify").dataset, one('#verify [role="alert"]')];
  alert.textContent = "";
  try {
    if (!window.arenaDownloads) await loadArchive(archive);
  } catch {
    alert.textContent = `Nothing was saved: ${archive} could not be loaded from this page's folder.`;
    return;
  }
  const { starts, ending } = window.arenaDownloads[link.dataset.file];
  const parts = await Promise.all([starts[atPrice], ending].map(unpack));
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: link.textContent }).click();
}

document.addEventListener("click", (event) => {
  const [button, link] = [".command button", "a[data-file]"].map((s) => event.target.closest(s));
  if (button) copy(button);
  if (link) {
    event.preventDefault();
    save(link, price());
  }
});
