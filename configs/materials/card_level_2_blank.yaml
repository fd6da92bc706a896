color: "#f2f0ea"
