const PAGE = 50;
const FILTERS = {
  all: () => true,
  missed: (row) => !row.right && !row.flagged,
  wrong: (row) => !row.right,
  flagged: (row) => row.flagged,
  needless: (row) => row.right && row.flagged,
  split: (row) => new Set(Object.values(row.picks).map(([right]) => right)).size > 1,
  doubtful: (row) => row.doubtful,
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const questions = (await unpacked(data.index)).map((question, position) => ({
  ...question,
  position,
  words: `${question.id} ${question.text} ${question.answers}`.toLowerCase(),
}));
let matches = [];

function unpacked(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function showFile() {
  const tables = document.querySelectorAll("section.table");
  const chosen = tables[byId("file").selectedIndex];
  tables.forEach((table) => (table.hidden = table !== chosen));
  const place = chosen.querySelector(".choice");
  byId("shown").hidden = !place;
  place?.append(byId("shown"));
  showMatches();
}

function showMethods() {
  for (const box of byId("shown").querySelectorAll("input")) {
    for (const drawn of document.querySelectorAll(`[data-method="${box.value}"]`)) {
      drawn.toggleAttribute("hidden", !box.checked);
    }
  }
}

function showMatches() {
  // The first table is that of every question. The others follow in the files' order.
  const file = byId("file").selectedIndex - 1;
  const method = byId("method").selectedIndex;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const ofFile = questions.filter((question) => file < 0 || question.file === file);
  matches = ofFile
    .filter((question) => method in question.picks && words.every((word) => question.words.includes(word)))
    .map((question) => {
      const [right, flagged, chance] = question.picks[method];
      return { ...question, right, flagged, chance };
    })
    .filter(FILTERS[byId("filter").value]);
  const direction = Number(byId("order").value);
  matches.sort((one, other) => direction * (one.chance - other.chance));
  byId("count").textContent = `${matches.length} of ${ofFile.length} match`;
  byId("list").replaceChildren();
  showMore();
}

function showMore() {
  const list = byId("list");
  const rows = matches.slice(list.childElementCount, list.childElementCount + PAGE).map(rowOf);
  list.append(...rows);
  byId("more").hidden = list.childElementCount === matches.length;
  return rows;
}

function rowOf(question) {
  const row = byId("row").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`.${name}`);
  part("grade").textContent = question.right ? "right" : "wrong";
  part("grade").classList.add(question.right ? "sc-good" : "sc-bad");
  part("flag").classList.add(question.flagged ? "sc-doubt" : "unseen");
  part("chance").textContent = question.chance.toFixed(2);
  part("name").textContent = question.id;
  part("text").textContent = question.text;
  const open = async () => {
    const views = await unpacked(data.bundles[Math.floor(question.position / data.viewsInBundle)]);
    // The templates escaped every value in it.
    part("view").innerHTML = views[question.position % data.viewsInBundle];
  };
  row.addEventListener("toggle", open, { once: true });
  return row;
}

byId("file").addEventListener("input", showFile);
byId("shown").addEventListener("input", showMethods);
document.querySelector(".controls").addEventListener("input", showMatches);
byId("more").addEventListener("click", () => showMore()[0].querySelector("summary").focus());
showMethods();
showFile();
