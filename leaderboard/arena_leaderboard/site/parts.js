// Other prices, curves and downloads are loaded when they are first needed.

const parts = new Map();
const loading = new Map();
window.arenaPart = ([name, content]) => parts.set(name, content);

const notify = (text) => (one("#notice").textContent = text);

// Resolves to the part, or rejects with a sentence that says what is missing.
async function load(name) {
  const file = `parts/${name}.js`;
  if (!parts.has(name) && !loading.has(name)) {
    const src = `${file}?${document.body.dataset.edition}`;
    const arrival = new Promise((done) => {
      document.head.append(Object.assign(document.createElement("script"), { src, onload: done, onerror: done }));
    });
    loading.set(name, arrival.then(() => {
      loading.delete(name);
      show();
      one("progress").hidden = !loading.size;
    }));
    one("progress").hidden = false;
  }
  await loading.get(name);
  if (!parts.has(name)) throw `${file} could not be loaded from this page's folder.`;
  return parts.get(name);
}

// The part, if it is here. If not, the page is shown again once it has come.
function part(name, otherwise) {
  if (!parts.has(name)) load(name).catch((why) => notify(`${why} ${otherwise}`));
  return parts.get(name);
}
