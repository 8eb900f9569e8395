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

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).blob();
}

async function save(link) {
  const { file, price } = link.dataset;
  const report = one('#verify [role="alert"]');
  report.className = "faint";
  report.textContent = `Fetching ${link.textContent}…`;
  let packed;
  try {
    packed = await Promise.all([`start-${price}-${file}`, `ending-${file}`].map(load));
  } catch (why) {
    report.className = "failed";
    report.textContent = `Nothing was saved: ${why}`;
    return;
  }
  const pieces = await Promise.all(packed.map(unpack));
  const href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
  report.textContent = "";
  Object.assign(document.createElement("a"), { href, download: link.textContent }).click();
}

document.addEventListener("click", (event) => {
  const [button, link] = [".command button", "a[data-file]"].map((s) => event.target.closest(s));
  if (button) copy(button);
  if (link) {
    event.preventDefault();
    save(link);
  }
});
