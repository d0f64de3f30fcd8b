package jobs

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
)

// workload is the plan of a Deployment and its pods.
type workload struct {
	name           string
	image          string
	hasMemoryLimit bool
	// nodes holds the node of each pod.
	nodes []string
}

// planWorkloads plans 40 Deployments with about 140 pods.
func planWorkloads() []workload {
	random := newRandom()
	var workloads []workload
	for _, area := range strings.Fields("cart catalog checkout email invoice login payment review search stock") {
		for _, role := range strings.Fields("api cache web worker") {
			w := workload{
				name:           area + "-" + role,
				image:          fmt.Sprintf("registry.example.com/%s/%s:1.%d.0", area, role, random.IntN(30)),
				hasMemoryLimit: random.IntN(6) > 0,
			}
			for range 2 + random.IntN(4) {
				w.nodes = append(w.nodes, fmt.Sprintf("node-%d", 1+random.IntN(6)))
			}
			workloads = append(workloads, w)
		}
	}
	return workloads
}

func (w workload) podSpec() object {
	limits := object{"cpu": "500m"}
	if w.hasMemoryLimit {
		limits["memory"] = "256Mi"
	}
	container := object{
		"name":      "app",
		"image":     w.image,
		"ports":     []object{{"containerPort": 8080}},
		"env":       []object{{"name": "LOG_LEVEL", "value": "info"}},
		"resources": object{"requests": object{"cpu": "100m"}, "limits": limits},
	}
	return object{"containers": []object{container}}
}

// seed makes the pods too, since the cluster has no controllers.
func (w workload) seed(t testing.TB, cluster *kubernetes.Cluster) {
	labels := object{"app": w.name}
	cluster.API(t, http.MethodPost, "/apis/apps/v1/namespaces/shop/deployments", object{
		"metadata": object{"name": w.name, "labels": labels},
		"spec": object{
			"replicas": len(w.nodes),
			"selector": object{"matchLabels": labels},
			"template": object{"metadata": object{"labels": labels}, "spec": w.podSpec()},
		},
	}, nil)
	for i, node := range w.nodes {
		spec := w.podSpec()
		spec["nodeName"] = node
		cluster.API(t, http.MethodPost, "/api/v1/namespaces/shop/pods", object{
			"metadata": object{"name": fmt.Sprintf("%s-%d", w.name, i), "labels": labels},
			"spec":     spec,
		}, nil)
	}
}

func startKubernetes(t testing.TB) Suite {
	cluster := kubernetes.Start(t)
	cluster.AddNamespace(t, "shop")
	workloads := planWorkloads()
	for _, w := range workloads {
		w.seed(t, cluster)
	}
	return Suite{
		source: []string{ownFile(t, "kubernetes.yaml")},
		env:    []string{"KUBE_URL=" + cluster.URL, "KUBE_CA=" + cluster.CAFile, "KUBE_TOKEN=" + cluster.Token},
		jobs:   []job{oneDeployment(workloads), podsByNode(workloads), withoutMemoryLimit(workloads)},
	}
}

func oneDeployment(workloads []workload) job {
	w := workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.name == "checkout-api" })]
	return job{
		title: "Image and replicas of one Deployment",
		wording: `Which image does the Deployment checkout-api in the namespace shop run, and how many replicas ` +
			`does it ask for? Answer as {"image": …, "replicas": …}.`,
		answer: object{"image": w.image, "replicas": len(w.nodes)},
	}
}

func podsByNode(workloads []workload) job {
	counts := map[string]int{}
	pods := 0
	for _, w := range workloads {
		pods += len(w.nodes)
		for _, node := range w.nodes {
			counts[node]++
		}
	}
	return job{
		title:   fmt.Sprintf("Pods on each node, of %d", pods),
		wording: "How many pods of the namespace shop are on each node? Answer as {node: count, …}.",
		answer:  counts,
	}
}

func withoutMemoryLimit(workloads []workload) job {
	var names []string
	for _, w := range workloads {
		if !w.hasMemoryLimit {
			names = append(names, w.name)
		}
	}
	return job{
		title: fmt.Sprintf("Deployments with no memory limit, of %d", len(workloads)),
		wording: "Which Deployments in the namespace shop have a container with no memory limit? " +
			"Answer with a list of their names, in alphabetical order.",
		answer: names,
	}
}
