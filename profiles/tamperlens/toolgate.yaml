name: tamperlens
