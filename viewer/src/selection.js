// The chosen building or tree: finding it under the pointer, and marking it.
import * as THREE from "three";
import { eachTriangle, featureOf } from "./features.js";

const COLOUR = "#ff8a1e";

export class Selection {
  group = new THREE.Group();
  box = new THREE.Box3(); // of the chosen building
  features = new Set(); // in its tile: its own, and its parts'
  cell = null;
  record = null; // its row

  constructor() {
    const nearer = { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -4, depthWrite: false };
    const look = { color: COLOUR, transparent: true, toneMapped: false, fog: false };
    this.faces = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial({ ...look, ...nearer, opacity: 0.3 }));
    this.edges = new THREE.LineSegments(undefined, new THREE.LineBasicMaterial({ ...look, depthWrite: false }));
    this.group.add(this.faces, this.edges);
  }

  get id() {
    return this.record?.id ?? null;
  }

  /** The cell and feature under a point of the picture, from -1 to 1. Terrain hides what is behind it, but is not chosen. */
  static pick(point, camera, cells) {
    const caster = new THREE.Raycaster();
    caster.setFromCamera(point, camera);
    const [hit] = caster.intersectObjects(cells.flatMap((cell) => cell.meshes), false);
    return hit && hit.object.userData.cell.kind !== "terrain" ? { cell: hit.object.userData.cell, feature: featureOf(hit) } : null;
  }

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
    const isTree = cell?.kind === "trees" && corners.length > 0; // it gets a box, since its cards are mostly clear
    const [size, middle] = [this.box.getSize(new THREE.Vector3()), this.box.getCenter(new THREE.Vector3()).sub(this.group.position)];
    this.faces.geometry = isTree
      ? new THREE.BoxGeometry(...size).translate(...middle)
      : new THREE.BufferGeometry().setFromPoints(corners.map((corner) => corner.sub(this.group.position)));
    this.edges.geometry = new THREE.EdgesGeometry(this.faces.geometry, 25);
  }
}
