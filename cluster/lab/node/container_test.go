package node

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func podOf(c corev1.Container) *pod {
	return &pod{name: "web-0", namespace: "shop", template: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"example.org/tier": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{c}},
	}}
}

func fieldRef(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
}

func TestEnvironment(t *testing.T) {
	cases := map[string]struct {
		reason  string
		image   []string
		env     []corev1.EnvVar
		want    variables
		wantErr string
	}{
		"References": {
			reason: "Only an earlier variable is expanded.",
			env:    []corev1.EnvVar{{Name: "A", Value: "a$(B)"}, {Name: "B", Value: "$(A)/$(A)"}},
			want:   variables{"A": "a$(B)", "B": "a$(B)/a$(B)"},
		},
		"Escapes": {
			reason: "$$ is a dollar, and other dollars mean nothing.",
			env:    []corev1.EnvVar{{Name: "A", Value: "a"}, {Name: "B", Value: "$$(A) $$$(A) $A $() $(A"}},
			want:   variables{"A": "a", "B": "$(A) $a $A $() $(A"},
		},
		"Fields": {
			reason: "Crossplane passes names through the downward API.",
			env: []corev1.EnvVar{
				fieldRef("NAME", "metadata.name"), fieldRef("NAMESPACE", "metadata.namespace"),
				fieldRef("TIER", "metadata.labels['example.org/tier']"), fieldRef("NONE", "metadata.labels['absent']"),
			},
			want: variables{"NAME": "web-0", "NAMESPACE": "shop", "TIER": "web", "NONE": ""},
		},
		"Image": {
			reason: "The container overrides the image, and cannot refer to it.",
			image:  []string{"A=image", "B=x=y"},
			env:    []corev1.EnvVar{{Name: "A", Value: "$(B)"}},
			want:   variables{"A": "$(B)", "B": "x=y"},
		},
		"UnknownField": {
			reason:  "What the lab cannot do must fail aloud.",
			env:     []corev1.EnvVar{fieldRef("IP", "status.podIP")},
			wantErr: "status.podIP",
		},
		"UnknownSource": {
			reason:  "What the lab cannot do must fail aloud.",
			env:     []corev1.EnvVar{{Name: "KEY", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{}}}},
			wantErr: "KEY",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := environment(podOf(corev1.Container{Env: tc.env}), tc.image)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Fatalf("%s\ngot the error %v, want %q", tc.reason, err, tc.wantErr)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestCommand(t *testing.T) {
	image := v1.Config{Entrypoint: []string{"/image"}, Cmd: []string{"--default"}}
	cases := map[string]struct {
		reason    string
		container corev1.Container
		want      []string
	}{
		"Image":   {reason: "The image decides by default.", want: []string{"/image", "--default"}},
		"Args":    {reason: "Args replace the image's, and are expanded.", container: corev1.Container{Args: []string{"$(MY_PORT_ADDRESS)"}}, want: []string{"/image", "127.0.0.1:1"}},
		"Command": {reason: "A command drops the image's arguments too.", container: corev1.Container{Command: []string{"/own"}}, want: []string{"/own"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c, err := command(podOf(tc.container), image, Addresses{"my-port": "127.0.0.1:1"})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, append([]string{c.Path}, c.Args...)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRelocateEnv(t *testing.T) {
	got := relocateEnv([]string{"DIR=/tls", "FILE=/tls/ca.crt", "OTHER=/tlsx", "EMPTY="}, []corev1.VolumeMount{{MountPath: "/tls/"}}, "/pod")
	if diff := cmp.Diff([]string{"DIR=/pod/tls", "FILE=/pod/tls/ca.crt", "OTHER=/tlsx", "EMPTY="}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestProject(t *testing.T) {
	secret := &corev1.Secret{Data: map[string][]byte{"a": []byte("1"), "b": []byte("2")}}
	got, err := project(secret, []corev1.KeyToPath{{Key: "a", Path: "renamed"}})
	if diff := cmp.Diff(map[string][]byte{"renamed": []byte("1")}, got); err != nil || diff != "" {
		t.Errorf("error %v, -want +got:\n%s", err, diff)
	}
	// Crossplane creates a TLS Secret empty and fills it later: the pod must wait.
	if _, err := project(secret, []corev1.KeyToPath{{Key: "tls.crt", Path: "tls.crt"}}); err == nil {
		t.Error("a missing key was accepted")
	}
}
