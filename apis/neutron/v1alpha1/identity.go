package v1alpha1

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

// Identity says which Neutron resource is the object's.
func (mg *SecurityGroup) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import, ObservedID: mg.Status.AtProvider.ID}
}

// Identity says which Neutron resource is the object's.
func (mg *AddressGroup) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import.general(), ObservedID: mg.Status.AtProvider.ID}
}

// Identity says which Neutron resource is the object's.
func (mg *SecurityGroupLog) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import.general(), ObservedID: mg.Status.AtProvider.ID}
}

// Identity says which Neutron resource is the object's.
func (mg *RBACPolicy) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, ObservedID: mg.Status.AtProvider.ID}
}
