# citygen facade configs/rules/mesh.yaml --size 9x6 --floors 1
walls:
  repeat: {axis: x, max: 4.6, each: shop}
rules:
  shop:
    mesh: [{mesh: shop_cafe, weight: 2}, shop_books, shop_flowers]
