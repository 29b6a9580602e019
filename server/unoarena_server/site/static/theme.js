// Light or dark follows the system until the viewer chooses.
{
  const root = document.documentElement;
  // A browser that blocks storage throws; the choice then lasts for one page.
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  const chosen = stored((storage) => storage.getItem("theme"));
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("lights");
    button.hidden = false;
    button.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
      stored((storage) => storage.setItem("theme", root.dataset.theme));
    });
  });
}
