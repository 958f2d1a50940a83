// The pages work without this script. It adds dropping a file, and progress that moves without a reload.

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

// An element with data-live is replaced by its newer self. When it has none, the page has moved on.
async function refresh() {
  const live = document.querySelector("[data-live]");
  if (!live) return;
  try {
    const reply = await fetch(location.href);
    if (reply.status < 500) {
      const newer = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(live.id);
      if (!newer) return location.reload();
      live.replaceWith(newer);
    }
  } catch {
    // The service is restarting.
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 400);

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
