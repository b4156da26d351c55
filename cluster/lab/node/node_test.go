package node

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestDeploymentStatus(t *testing.T) {
	type summary struct {
		Replicas, Available int32
		Status              corev1.ConditionStatus
	}
	cases := map[string]struct {
		reason   string
		problems []error
		want     summary
	}{
		"NoReplica":  {reason: "Safe-start relies on this being available.", want: summary{0, 0, corev1.ConditionTrue}},
		"AllReady":   {reason: "Each replica counts.", problems: []error{nil, nil}, want: summary{2, 2, corev1.ConditionTrue}},
		"OneFailing": {reason: "A package is not healthy while a replica is down.", problems: []error{errStarting, nil}, want: summary{2, 1, corev1.ConditionFalse}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			d := &appsv1.Deployment{}
			d.Status = deploymentStatus(d, tc.problems, metav1.Now())
			if diff := cmp.Diff(tc.want, summary{d.Status.Replicas, d.Status.AvailableReplicas, d.Status.Conditions[0].Status}); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
			later := deploymentStatus(d, tc.problems, metav1.NewTime(time.Now().Add(time.Hour)))
			if diff := cmp.Diff(d.Status, later); diff != "" {
				t.Errorf("Time alone must cause no write.\n-want +got:\n%s", diff)
			}
		})
	}
}

func TestServes(t *testing.T) {
	const address = "127.0.0.1:1"
	cases := map[string]struct {
		change func(*pod, *corev1.Service)
		want   string
	}{
		"PortByName":     {func(*pod, *corev1.Service) {}, address},
		"PortByNumber":   {func(_ *pod, s *corev1.Service) { s.Spec.Ports[0].TargetPort = intstr.FromInt32(9443) }, address},
		"OtherPort":      {func(_ *pod, s *corev1.Service) { s.Spec.Ports[0].Port = 80 }, ""},
		"OtherNamespace": {func(_ *pod, s *corev1.Service) { s.Namespace = "other" }, ""},
		"OtherLabels":    {func(_ *pod, s *corev1.Service) { s.Spec.Selector["example.org/tier"] = "db" }, ""},
		"NoSelector":     {func(_ *pod, s *corev1.Service) { s.Spec.Selector = nil }, ""},
		"NotReady":       {func(p *pod, _ *corev1.Service) { p.problem = errStarting }, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := podOf(corev1.Container{Ports: []corev1.ContainerPort{{Name: "metrics", ContainerPort: 8080}, {Name: "grpc", ContainerPort: 9443}}})
			p.addresses = Addresses{"metrics": "127.0.0.1:2", "grpc": address}
			s := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: corev1.ServiceSpec{
				Selector: map[string]string{"example.org/tier": "web"},
				Ports:    []corev1.ServicePort{{Port: 443, TargetPort: intstr.FromString("grpc")}},
			}}
			tc.change(p, s)
			if got := p.serves(s, "443"); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
