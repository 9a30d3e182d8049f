// A click on a word of the report, or a selection of a few, offers to mark it for or against.

function wordAt({ clientX, clientY }) {
  const selected = getSelection().toString().trim();
  if (selected) return selected.length <= 60 ? selected : "";
  const caret = document.caretPositionFromPoint?.(clientX, clientY);
  const range = caret ? null : document.caretRangeFromPoint(clientX, clientY);
  const [node, offset] = caret ? [caret.offsetNode, caret.offset] : [range.startContainer, range.startOffset];
  const words = [...(node.data ?? "").matchAll(/[\p{L}\p{N}]+/gu)];
  return words.find((word) => word.index <= offset && offset <= word.index + word[0].length)?.[0] ?? "";
}

document.addEventListener("click", (event) => {
  const menu = $("#word-menu");
  const sign = event.target.closest("#word-menu button")?.dataset.sign;
  if (sign) act("mark", { word: $("b", menu).textContent, sign, clicked: "yes" });
  const word = event.target.closest(".narrative, .evidence") ? wordAt(event) : "";
  menu.hidden = !word;
  if (!word) return;
  $("b", menu).textContent = word.toLowerCase();
  menu.style.left = `${Math.max(4, Math.min(event.pageX - menu.offsetWidth / 2, document.body.clientWidth - menu.offsetWidth - 4))}px`;
  menu.style.top = `${event.pageY + 14}px`;
});

document.addEventListener("keydown", ({ key }) => {
  if (!["Tab", "Enter", " ", "Shift"].includes(key)) $("#word-menu").hidden = true;
});
