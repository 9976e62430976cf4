function greet() {
  const query = new URLSearchParams(location.search);
  const name = query.get("name") || "guest";
  const box = document.getElementById("greeting");
  box.innerHTML = "Hello, " + name;
  box.hidden = false;
}
