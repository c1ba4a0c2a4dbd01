const filter = document.getElementById("filter");

filter?.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/);
  let matchCount = 0;
  for (const error of document.querySelectorAll("details")) {
    const text = error.textContent.toLowerCase();
    error.hidden = !words.every((word) => text.includes(word));
    matchCount += !error.hidden;
  }
  document.getElementById("matches").value = filter.value ? `${matchCount} shown` : "";
});
