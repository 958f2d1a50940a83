// The pages work without this script. It adds dropping a file, ticking a whole list, and a guard against double clicks.

// A file that is dropped anywhere on the page goes into its file field.
const fileField = document.querySelector("input[type=file]");
if (fileField) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => fileField.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    const several = event.dataTransfer.files.length > 1;
    fileField.files = several ? new DataTransfer().files : event.dataTransfer.files;
    fileField.setCustomValidity(several ? "Drop one file at a time." : "");
    fileField.reportValidity();
    fileField.setCustomValidity("");
  });
}

// Clearing any tick also clears "this page" and "all that match", which would otherwise still take that row in.
addEventListener("change", ({ target }) => {
  const boxes = (selector) => target.form.querySelectorAll(selector);
  if (target.matches("[data-ticks-all]")) boxes("[name=id]").forEach((box) => (box.checked = target.checked));
  if (target.matches("[data-ticks-all], [name=id]") && !target.checked) boxes("[data-ticks-all]").forEach((box) => (box.checked = false));
});

// The second click of a double click can land on the next page, where another button has come under the pointer.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault(), true);
