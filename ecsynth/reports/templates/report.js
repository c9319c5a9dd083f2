// Shows one view at a time, and filters its tasks. Without it the page shows everything.
"use strict";
document.documentElement.classList.add("scripted");

const BATCH = 200; // tasks that are laid out at once
const lists = new Map();

function taskList(section) {
  const form = section.querySelector("form");
  const more = section.querySelector(".more");
  const tasks = [...section.querySelectorAll(".task")];
  const texts = new Map();
  let limit = BATCH;

  function text(task) {
    if (!texts.has(task)) {
      const parts = [...task.querySelectorAll("h3, .type, small + code")];
      texts.set(task, parts.map((part) => part.textContent).join("\n").toLowerCase());
    }
    return texts.get(task);
  }

  function update(wanted) {
    const { text: query, state, part, invention } = Object.fromEntries(new FormData(form));
    const sought = query.trim().toLowerCase();
    let count = 0;
    let shown = 0;
    for (const task of tasks) {
      const matches =
        (!state || task.dataset.state === state) &&
        (!part || task.dataset.part === part) &&
        (!invention || task.dataset.needs.split(" ").includes(invention)) &&
        (!sought || text(task).includes(sought));
      count += matches;
      shown += task.classList.toggle("shown", matches && (count <= limit || task === wanted));
    }
    const total = `${count.toLocaleString("en")} of ${tasks.length.toLocaleString("en")} tasks`;
    form.querySelector("output").textContent = total;
    more.hidden = shown === count;
  }

  function choose(invention, wanted) {
    form.reset();
    form.elements.invention.value = invention;
    limit = BATCH;
    update(wanted);
  }

  for (const event of ["input", "change"]) form.addEventListener(event, () => update());
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    limit *= 2;
    update();
  });
  update();
  return choose;
}

function follow() {
  const target = document.getElementById(location.hash.slice(1));
  const view = target?.closest(".view") ?? document.querySelector(".view");
  for (const other of document.querySelectorAll(".view")) other.classList.toggle("shown", other === view);
  if (target?.matches(".task:not(.shown)")) lists.get(view)("", target);
  target?.scrollIntoView();
}

function highlight(event) {
  const node = event.target.closest("[data-node]")?.dataset.node;
  for (const edge of event.currentTarget.querySelectorAll("[data-ends]")) {
    edge.classList.toggle("lit", edge.dataset.ends.split(" ").includes(node));
  }
}

addEventListener("DOMContentLoaded", () => {
  for (const form of document.querySelectorAll(".filters")) {
    lists.set(form.closest(".view"), taskList(form.parentElement));
  }
  for (const graph of document.querySelectorAll(".graph")) graph.addEventListener("pointerover", highlight);
  follow();
});
addEventListener("hashchange", follow);
addEventListener("click", (event) => {
  const link = event.target.closest("[data-invention]");
  if (link) lists.get(link.closest(".view"))(link.dataset.invention);
});
