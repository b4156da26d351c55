package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// The names of the kinds.
const (
	ProviderConfigKind        = "ProviderConfig"
	ClusterProviderConfigKind = "ClusterProviderConfig"
	SecurityGroupKind         = "SecurityGroup"
	SecurityGroupRuleKind     = "SecurityGroupRule"
	PortAttachmentKind        = "PortAttachment"
	AddressGroupKind          = "AddressGroup"
	RBACPolicyKind            = "RBACPolicy"
	SecurityGroupLogKind      = "SecurityGroupLog"
)

// A Kind is a row of the table of kinds.
// +kubebuilder:object:generate=false
type Kind struct {
	Name         string
	Object, List runtime.Object
	// Referenced is set if other kinds refer to this one. Their controllers then watch it.
	Referenced bool
}

// Kinds is the one list of the provider's kinds. The scheme, the indexes, the watches,
// the metrics, the protection of configs and netpol all follow from it.
func Kinds() []Kind {
	return []Kind{
		{SecurityGroupKind, &SecurityGroup{}, &SecurityGroupList{}, true},
		{SecurityGroupRuleKind, &SecurityGroupRule{}, &SecurityGroupRuleList{}, false},
		{PortAttachmentKind, &PortAttachment{}, &PortAttachmentList{}, false},
		{AddressGroupKind, &AddressGroup{}, &AddressGroupList{}, true},
		{RBACPolicyKind, &RBACPolicy{}, &RBACPolicyList{}, false},
		{SecurityGroupLogKind, &SecurityGroupLog{}, &SecurityGroupLogList{}, false},
		{ProviderConfigKind, &ProviderConfig{}, &ProviderConfigList{}, false},
		{ClusterProviderConfigKind, &ClusterProviderConfig{}, &ClusterProviderConfigList{}, false},
	}
}

// An Identity is what an object says about which Neutron resource is its own,
// beside its external name.
// +kubebuilder:object:generate=false
type Identity struct {
	// ProjectID is empty for the project of the credentials.
	ProjectID ProjectID
	// Import is nil unless the resource is to be adopted.
	Import *Import
	// ObservedID is the id in the status.
	ObservedID string
}

func (i *ImportByName) general() *Import {
	if i == nil {
		return nil
	}
	return &Import{ID: i.ID, Name: i.Name}
}

// A KindReference is a reference with the kind that it names. Ref is nil if it is not set.
// +kubebuilder:object:generate=false
type KindReference struct {
	Kind string
	Ref  *Reference
}

func (r Remote) references() []KindReference {
	return []KindReference{{SecurityGroupKind, r.GroupRef}, {AddressGroupKind, r.AddressGroupRef}}
}
