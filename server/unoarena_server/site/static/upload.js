// A folder may hold a repository or a virtual environment, far larger than the bot. The arena would
// leave those out, so they are not sent.
const form = document.getElementById("upload");
const { files, folder } = form.elements;
const glob = (text) => text.replace(/[.$^+(){}|]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".");
const litter = new RegExp(`^(${JSON.parse(form.dataset.litter).map(glob).join("|")})$`, "i");
const marks = JSON.parse(form.dataset.generated);
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

function wanted() {
  const all = [...folder.files].map((file) => [file, file.webkitRelativePath.split("/")]);
  const generated = all.flatMap(([, parts]) => {
    const at = parts.findIndex((part) => marks.includes(part));
    return at > 1 ? [`${parts.slice(0, at).join("/")}/`] : [];
  });
  const folders = [...new Set(generated)];
  return all
    .filter(([, parts]) => !parts.slice(1).some((part) => litter.test(part)))
    .map(([file]) => file)
    .filter((file) => !folders.some((each) => file.webkitRelativePath.startsWith(each)));
}

for (const [input, other] of [[files, folder], [folder, files]]) {
  input.addEventListener("change", () => {
    other.value = "";
    other.setCustomValidity("");
    const size = [...files.files, ...wanted()].reduce((sum, file) => sum + file.size, 0);
    const limit = Number(form.dataset.limit);
    const over = `That is ${mebibytes(size)}, and the limit is ${mebibytes(limit)}. Leave out what the bot does not need.`;
    input.setCustomValidity(size > limit ? over : "");
    input.reportValidity();
  });
}

form.addEventListener("formdata", ({ formData }) => {
  formData.delete("folder");
  for (const file of wanted()) formData.append("folder", file, file.webkitRelativePath);
});
form.addEventListener("submit", () => {
  document.getElementById("sending").textContent = "Sending…";
});
