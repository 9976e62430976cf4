function greet() {
  const query = new URLSearchParams(location.search);
  const name = query.get("name") || "guest";
  const box = document.getElementById("greeting");
  box.textContent = "Hello, " + name;
  box.hidden = false;
}
