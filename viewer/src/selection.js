// The selected feature: picking it under the pointer, and highlighting it.
import * as THREE from "three";
import { eachTriangle, featureOf } from "./tiles/features.js";

const COLOUR = "#ff8a1e";

export class Selection {
  group = new THREE.Group();
  box = new THREE.Box3(); // of the selected feature
  features = new Set(); // feature ids in the tile: the selected feature's, and its parts'
  cell = null;
  record = null; // its row of the table

  constructor() {
    const nearer = { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -4, depthWrite: false };
    const style = { color: COLOUR, transparent: true, toneMapped: false, fog: false };
    this.faces = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial({ ...style, ...nearer, opacity: 0.3 }));
    this.edges = new THREE.LineSegments(undefined, new THREE.LineBasicMaterial({ ...style, depthWrite: false }));
    this.group.add(this.faces, this.edges);
  }

  get id() {
    return this.record?.id ?? null;
  }

  /** The cell and feature under a `point` of the picture (-1 to 1), or null. Kinds that are not selectable still block the ray. */
  static pick(point, camera, cells) {
    const caster = new THREE.Raycaster();
    caster.setFromCamera(point, camera);
    const [hit] = caster.intersectObjects(cells.flatMap((cell) => cell.meshes), false);
    return hit?.object.userData.cell.traits.selectable ? { cell: hit.object.userData.cell, feature: featureOf(hit) } : null;
  }

  /** Selects a `row` of a cell's table, whose columns are `rows`. With no arguments, selects nothing. */
  set(cell = null, rows = null, row = -1) {
    this.cell = cell;
    const { soil, ...columns } = rows ?? {};
    this.record = rows && Object.fromEntries(Object.entries(columns).map(([column, values]) => [column, values[row]]));
    this.features = new Set(rows?.feature.filter((_, other) => other === row || rows.parent?.[other] === this.id));
    const corners = [];
    for (const mesh of cell?.meshes ?? []) {
      eachTriangle(mesh, (a, b, c) => corners.push(a.clone(), b.clone(), c.clone()), (feature) => this.features.has(feature));
    }
    this.box.setFromPoints(corners);
    this.group.position.copy(corners[0] ?? this.group.position); // small coordinates keep their precision
    this.group.children.forEach((child) => child.geometry.dispose());
    const isBoxed = cell?.traits.foliage && corners.length > 0; // leaf cards are mostly transparent, so foliage gets a box
    const [size, middle] = [this.box.getSize(new THREE.Vector3()), this.box.getCenter(new THREE.Vector3()).sub(this.group.position)];
    this.faces.geometry = isBoxed
      ? new THREE.BoxGeometry(...size).translate(...middle)
      : new THREE.BufferGeometry().setFromPoints(corners.map((corner) => corner.sub(this.group.position)));
    this.edges.geometry = new THREE.EdgesGeometry(this.faces.geometry, 25);
  }
}
