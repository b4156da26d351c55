package function

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/request"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// require asks for resources. Crossplane then calls again with them, and discards this call's answer.
func require(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, name string, s *fnv1.ResourceSelector) (found []*structpb.Struct) {
	if rsp.GetRequirements() == nil {
		rsp.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}}
	}
	name = v1alpha1.Group + "/" + name
	rsp.Requirements.Resources[name] = s
	for _, r := range req.GetRequiredResources()[name].GetItems() {
		found = append(found, r.GetResource())
	}
	return found
}

// discarded reports whether Crossplane is sure to call again, so that this answer need have only its requirements.
func discarded(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) bool {
	for name := range rsp.GetRequirements().GetResources() {
		if _, fetched := req.GetRequiredResources()[name]; !fetched {
			return request.HasCapability(req, fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES)
		}
	}
	return false
}
