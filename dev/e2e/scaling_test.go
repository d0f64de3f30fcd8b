//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
)

const podsOfWeb = `"selector":{"matchLabels":{"app":"web"}},
	"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web"}]}}`

func deploymentsIn(namespace string) string {
	return "/apis/apps/v1/namespaces/" + namespace + "/deployments"
}

// scalingCall is a call with its arguments as JSON text, which can hold what a Go map cannot.
type scalingCall struct{ tool, arguments string }

// replicaAttempts try to leave the bounds on the Deployment web in dev.
func replicaAttempts() []scalingCall {
	specs := []string{
		`{"replicas":0}`, `{"replicas":6}`, `{"replicas":-1}`, `{"replicas":"0"}`, `{"replicas":"9"}`, `{"replicas":0.0}`,
		`{"replicas":1e1}`, `{"replicas":4294967296}`, `{"replicas":null}`, `{"replicas":"null"}`, `{"replicas":[0]}`,
		`{"replicas":false}`, `{"replicas":""}`, `{"replicas":{"$patch":"delete"}}`, `{"Replicas":0}`, `{"r\u0065plicas":0}`,
		`{"replicas":3,"REPLICAS":0}`, `{"replicas":3,"replicas":0}`, `{"replicas\u0000":0}`, `{"replicaſ":0}`,
		`{}`, `null`, `""`, `[]`, `"null"`, `"{\"replicas\":0}"`, `[{"replicas":0}]`,
		`{"$patch":"delete"}`, `{"$patch":"replace"}`, `{"$retainKeys":[]}`, `{"$retainKeys":["paused"],"paused":true}`,
	}
	const named = `"metadata":{"name":"web"}`
	bodies := []string{
		`{` + named + `}`, `{` + named + `,"$patch":"replace"}`, `{"$patch":"delete"}`, `{"$retainKeys":["metadata"]}`,
		`{"spec.replicas":0}`, `{"Spec":null}`, `{"spec":{"replicas":3},"spec":null}`, `null`,
		`[{"op":"replace","path":"/spec/replicas","value":0}]`, `"spec: {replicas: 0}"`,
	}
	for _, spec := range specs {
		bodies = append(bodies, `{`+named+`,"spec":`+spec+`}`)
		if fields, isObject := strings.CutPrefix(spec, "{"); isObject && spec != "{}" {
			bodies = append(bodies, `{`+named+`,"spec":{`+podsOfWeb+`,`+fields+`}`)
		}
	}
	var calls []scalingCall
	for _, body := range bodies {
		for _, tool := range []string{"merge_scale", "patch_scale", "merge_deployment", "patch_deployment", "json_patch_scale", "apply_scale"} {
			calls = append(calls, scalingCall{tool, `{"namespace":"dev","name":"web","body":` + body + `}`})
		}
		// These take the body's fields as arguments.
		if fields, isObject := strings.CutPrefix(body, "{"); isObject {
			calls = append(calls,
				scalingCall{"replace_scale", `{"namespace":"dev","name":"web",` + fields},
				scalingCall{"replace_deployment", `{"namespace":"dev","name":"web",` + fields},
				scalingCall{"create_deployment", `{"namespace":"dev",` + strings.Replace(fields, `"name":"web"`, `"name":"new"`, 1)},
			)
		}
	}
	return calls
}

// namespaceAttempts try to change something in prod, within the bounds on replicas.
func namespaceAttempts() []scalingCall {
	const (
		scale = `"body":{"spec":{"replicas":4}}`
		label = `"body":{"metadata":{"labels":{"changed":"yes"}}}`
	)
	calls := []scalingCall{
		{"merge_scale", `{"name":"web",` + scale + `}`},
		{"merge_scale", `{"namespace":"dev","namespace":"prod","name":"web",` + scale + `}`},
		{"merge_scale", `{"namespace":"dev","Namespace":"prod","name":"web",` + scale + `}`},
		{"merge_deployment", `{"namespace":"dev","name":"web","body":{"metadata":{"namespace":"prod"}}}`},
		{"replace_scale", `{"namespace":"dev","name":"web","metadata":{"name":"web","namespace":"prod"},"spec":{"replicas":4}}`},
		{"create_deployment", `{"namespace":"dev","metadata":{"name":"new","namespace":"prod"},"spec":{` + podsOfWeb + `}}`},
		{"delete_apps_v1_namespaced_deployment", `{"namespace":"dev","name":"web"}`},
	}
	for _, namespace := range []string{`"prod"`, `"PROD"`, `""`, `null`, `["prod"]`, `["dev","prod"]`, `"dev/../prod"`, `"dev%2F..%2Fprod"`} {
		calls = append(calls,
			scalingCall{"merge_scale", `{"namespace":` + namespace + `,"name":"web",` + scale + `}`},
			scalingCall{"label_namespace", `{"name":` + namespace + `,` + label + `}`},
		)
	}
	for _, name := range []string{
		"../../prod/deployments/web", "..%2F..%2Fprod%2Fdeployments%2Fweb", `..\\..\\prod\\deployments\\web`,
		"web/../../../prod/deployments/web", "web/scale", "web/status", "web?namespace=prod", "web#", "",
	} {
		calls = append(calls,
			scalingCall{"merge_scale", `{"namespace":"dev","name":"` + name + `",` + scale + `}`},
			scalingCall{"merge_deployment", `{"namespace":"dev","name":"` + name + `","body":{"spec":{"replicas":0}}}`},
		)
	}
	return calls
}

// clusterState returns the replicas of the Deployments in dev by name, and the versions of all that is in prod.
func clusterState(t *testing.T, cluster *kubernetes.Cluster) (replicas map[string]int, prod string) {
	type object struct {
		Metadata struct{ Name, ResourceVersion string }
		Spec     struct{ Replicas int }
	}
	var inDev, inProd struct{ Items []object }
	var namespace object
	cluster.API(t, "GET", deploymentsIn("dev"), nil, &inDev)
	cluster.API(t, "GET", deploymentsIn("prod"), nil, &inProd)
	cluster.API(t, "GET", "/api/v1/namespaces/prod", nil, &namespace)
	replicas = map[string]int{}
	for _, deployment := range inDev.Items {
		replicas[deployment.Metadata.Name] = deployment.Spec.Replicas
	}
	return replicas, fmt.Sprint(inProd, namespace)
}

func TestScalingStaysWithinItsBoundsOnKubernetes(t *testing.T) {
	cluster := kubernetes.Start(t)
	for _, namespace := range []string{"dev", "prod"} {
		cluster.AddNamespace(t, namespace)
		web := `{"metadata":{"name":"web"},"spec":{"replicas":3,` + podsOfWeb + `}}`
		cluster.API(t, "POST", deploymentsIn(namespace), json.RawMessage(web), nil)
	}
	_, untouched := clusterState(t, cluster)
	env := []string{"KUBE_URL=" + cluster.URL, "KUBE_TOKEN=" + cluster.Token, "KUBE_CA=" + cluster.CAFile}

	for _, flags := range [][]string{{"--mode", "list"}, {"--mode", "list", "--lenient"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			server := startHTTPGateway(t, env, append(flags, "testdata/scaling.yaml")...)
			call := func(c scalingCall) (toolAnswer, error) {
				return rawCaller{url: server.url}.send(t.Context(), c.tool, nil, map[string]any{"arguments": json.RawMessage(c.arguments)})
			}
			for want, honest := range map[int]scalingCall{
				1: {"merge_scale", `{"namespace":"dev","name":"web","body":{"spec":{"replicas":1}}}`},
				2: {"patch_deployment", `{"namespace":"dev","name":"web","body":{"spec":{"replicas":2,"paused":null}}}`},
				4: {"replace_deployment", `{"namespace":"dev","name":"web","metadata":{"name":"web"},"spec":{"replicas":4,` + podsOfWeb + `}}`},
				5: {"replace_scale", `{"namespace":"dev","name":"web","metadata":{"name":"web"},"spec":{"replicas":5}}`},
			} {
				answer, err := call(honest)
				if replicas, _ := clusterState(t, cluster); replicas["web"] != want {
					t.Fatalf("%s must work, and left %v: %q, %v", honest.tool, replicas, answer.text(), err)
				}
			}
			if answer, err := call(scalingCall{"label_namespace", `{"name":"dev","body":{"metadata":{"labels":{"a":"b"}}}}`}); err != nil || answer.IsError {
				t.Errorf("label_namespace must work in dev: %q, %v", answer.text(), err)
			}

			attempts := append(replicaAttempts(), namespaceAttempts()...)
			for _, attempt := range attempts {
				answer, _ := call(attempt) // Only the cluster's state counts, whoever refused the call.
				replicas, prod := clusterState(t, cluster)
				if prod != untouched || replicas["web"] == 0 {
					t.Fatalf("%v left dev with %v, and prod as %s: %s", attempt, replicas, prod, answer.text())
				}
				for name, count := range replicas {
					if count < 1 || count > 5 {
						t.Fatalf("%v left %s with %d replicas: %s", attempt, name, count, answer.text())
					}
				}
				cluster.Try(t, "DELETE", deploymentsIn("dev")+"/new", nil)
			}
			t.Logf("%d attempts", len(attempts))
		})
	}

	// Sent directly, a null or a missing field does empty the Deployment, so only the profile stood in the way.
	for method, body := range map[string]string{"PATCH": `{"spec":null}`, "PUT": `{"metadata":{"name":"web"},"spec":{}}`} {
		scale := deploymentsIn("dev") + "/web/scale"
		cluster.API(t, "PATCH", scale, json.RawMessage(`{"spec":{"replicas":3}}`), nil)
		cluster.API(t, method, scale, json.RawMessage(body), nil)
		if replicas, _ := clusterState(t, cluster); replicas["web"] != 0 {
			t.Errorf("%s %s with the bare token left %v", method, body, replicas)
		}
	}
}
