// Loads a citygen build folder into the open Unity scene.
// UNTESTED: it follows the manuals of Unity 2022 and glTFast, and has never been run.
//
// Add the package com.unity.cloud.gltfast, copy the build folder into Assets, and put this file in Assets/Editor.
// Select the folder's manifest.json, and choose Assets > Load citygen City.
// A second run replaces the city and keeps your materials.

using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

public static class CitygenImporter
{
    const string Menu = "Assets/Load citygen City";
    const float DetailDistance = 300; // metres from a tile's edge, beyond which low detail takes over
    const float FieldOfView = 60; // of the camera that the distance holds for

    [Serializable]
    class Entry { public string @object = "", path = "", kind = "", tile = ""; }

    [Serializable]
    class Manifest { public Entry[] tiles = { }, companions = { }; public string attribution = ""; }

    [MenuItem(Menu, true)]
    static bool IsManifest() => Path.GetFileName(AssetDatabase.GetAssetPath(Selection.activeObject)) == "manifest.json";

    [MenuItem(Menu)]
    static void LoadCity()
    {
        var path = AssetDatabase.GetAssetPath(Selection.activeObject);
        var folder = Path.GetDirectoryName(path).Replace('\\', '/');
        var manifest = JsonUtility.FromJson<Manifest>(File.ReadAllText(path));
        var missing = manifest.tiles.Concat(manifest.companions).FirstOrDefault(file => !Prefab(folder, file));
        if (missing != null)
        {
            Debug.LogError($"{folder}/{missing.path} is not imported. Add the package com.unity.cloud.gltfast.");
            return;
        }

        var title = $"{Path.GetFileName(folder)} (citygen)";
        var old = GameObject.Find("/" + title);
        if (old) Undo.DestroyObjectImmediate(old);
        var city = new GameObject(title);
        city.transform.rotation = Quaternion.Euler(0, 180, 0); // glTFast mirrors x; this makes x east and z north
        var sidecars = manifest.companions.ToLookup(file => file.tile);
        foreach (var tile in manifest.tiles)
        {
            var tileRoot = new GameObject(Path.GetFileNameWithoutExtension(tile.path));
            tileRoot.transform.SetParent(city.transform, false);
            var detail = Add(folder, tile, tileRoot);
            foreach (var renderer in detail)
            {
                var materialFolder = $"{folder}_materials/{tile.@object}";
                renderer.sharedMaterials = renderer.sharedMaterials.Select(one => SharedMaterial(one, materialFolder)).ToArray();
            }
            foreach (var file in sidecars[tile.path])
            {
                if (file.kind == "lod") SwitchByDistance(tileRoot, detail, Add(folder, file, tileRoot));
                if (file.kind == "collision") AddColliders(Add(folder, file, tileRoot));
            }
        }
        Undo.RegisterCreatedObjectUndo(city, "Load citygen City");
        AssetDatabase.SaveAssets();
        Debug.Log($"Loaded {manifest.tiles.Length} tiles. {manifest.attribution}");
    }

    static GameObject Prefab(string folder, Entry file) =>
        AssetDatabase.LoadAssetAtPath<GameObject>($"{folder}/{file.path}");

    static Renderer[] Add(string folder, Entry file, GameObject tileRoot)
    {
        var instance = (GameObject)PrefabUtility.InstantiatePrefab(Prefab(folder, file), tileRoot.transform);
        return instance.GetComponentsInChildren<Renderer>();
    }

    static Material SharedMaterial(Material material, string materialFolder)
    {
        var path = $"{materialFolder}/{material.name}.mat";
        var shared = AssetDatabase.LoadAssetAtPath<Material>(path);
        if (shared) return shared;
        if (!AssetDatabase.IsValidFolder(materialFolder))
        {
            Directory.CreateDirectory(materialFolder);
            AssetDatabase.Refresh();
        }
        shared = new Material(material) { enableInstancing = true };
        AssetDatabase.CreateAsset(shared, path);
        return shared;
    }

    static void SwitchByDistance(GameObject tileRoot, Renderer[] detail, Renderer[] low)
    {
        var group = tileRoot.AddComponent<LODGroup>();
        group.SetLODs(new[] { new LOD(0.5f, detail), new LOD(0, low) });
        group.RecalculateBounds();
        // Unity switches by the share of the screen's height that the group fills.
        var seen = 2 * (DetailDistance + group.size / 2) * Mathf.Tan(FieldOfView / 2 * Mathf.Deg2Rad);
        group.SetLODs(new[] { new LOD(Mathf.Min(group.size / seen, 0.99f), detail), new LOD(0, low) });
    }

    static void AddColliders(Renderer[] renderers)
    {
        foreach (var renderer in renderers)
        {
            renderer.enabled = false;
            renderer.gameObject.AddComponent<MeshCollider>().sharedMesh = renderer.GetComponent<MeshFilter>().sharedMesh;
        }
    }
}
