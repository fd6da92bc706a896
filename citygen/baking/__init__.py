"""Bakes a tile's low detail: its plain volumes as one mesh, with an atlas that shows its detailed form.

A chart is a flat face that gets a texture: one wall quad, or one roof seen from above. A patch is a chart's
rectangle of texels in the atlas. `low_detail.bake` runs these steps:

1. `charts` finds the charts.
2. `projection` projects the detailed triangles onto them, and `decals` the instanced meshes.
3. `reuse` groups the charts that look alike, so that they share a patch.
4. `atlas` sizes and packs the patches, and `painting` fills their texels.
5. `occlusion` computes ambient occlusion, and `images` encodes the material's maps.
"""
