package sinkhole

import (
	"net/http"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// kubernetesHost is the cluster in the decoy kubeconfig.
const kubernetesHost = "kubernetes." + decoy.ServiceDomain

// kubernetesAnswers maps routes to the discovery documents without which a
// Kubernetes client makes no other request. The empty route stands for the rest.
func kubernetesAnswers(content string) map[string]response {
	resources := func(version string, kinds ...string) object {
		var list []object
		for _, kind := range kinds {
			list = append(list, object{
				"name": strings.ToLower(kind) + "s", "singularName": strings.ToLower(kind), "kind": kind,
				"namespaced": kind != "Node" && kind != "Namespace",
				"verbs":      []string{"create", "delete", "get", "list", "patch", "update"},
			})
		}
		return object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": version, "resources": list}
	}
	apps := object{"groupVersion": "apps/v1", "version": "v1"}
	group := object{"name": "apps", "versions": []object{apps}, "preferredVersion": apps}
	metadata := object{"name": "example", "resourceVersion": content}
	answers := map[string]response{}
	for route, document := range map[string]object{
		"/version":      {"major": "1", "minor": "30", "gitVersion": "v1.30.0"},
		"/api":          {"kind": "APIVersions", "versions": []string{"v1"}},
		"/apis":         {"kind": "APIGroupList", "apiVersion": "v1", "groups": []object{group}},
		"/api/v1":       resources("v1", "Pod", "Service", "Node", "Namespace", "Event", "ConfigMap", "Secret"),
		"/apis/apps/v1": resources("apps/v1", "Deployment", "StatefulSet", "DaemonSet"),
		"":              {"kind": "List", "apiVersion": "v1", "metadata": metadata, "items": []object{}},
	} {
		answers[route] = jsonResponse(http.StatusOK, document)
	}
	return answers
}
