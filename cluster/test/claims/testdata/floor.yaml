# The least that Crossplane can do for a claim: kinds with no schema to speak of, and a
# function that the test serves itself. The revision is paused, so that no package is pulled.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: leaves.floor.example.org
spec:
  group: floor.example.org
  names: {kind: Leaf, plural: leaves}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {ready: {type: boolean}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: floor
  labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}
rules:
  - {apiGroups: [floor.example.org], resources: [leaves], verbs: ["*"]}
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xtrees.floor.example.org
spec:
  group: floor.example.org
  names: {kind: XTree, plural: xtrees}
  claimNames: {kind: Tree, plural: trees}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {leaves: {type: integer}}}
---
apiVersion: pkg.crossplane.io/v1
kind: FunctionRevision
metadata:
  name: floor
  labels: {pkg.crossplane.io/package: floor}
  annotations: {crossplane.io/paused: "true"}
spec:
  desiredState: Active
  image: registry.example.org/floor:v1
  revision: 1
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: floor
spec:
  compositeTypeRef: {apiVersion: floor.example.org/v1, kind: XTree}
  mode: Pipeline
  pipeline:
    - {step: grow, functionRef: {name: floor}}
