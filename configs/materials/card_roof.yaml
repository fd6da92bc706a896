color: white
