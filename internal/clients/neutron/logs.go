package neutron

// A Log has Neutron log the packets of a security group.
type Log struct {
	Meta

	// ResourceID is the group, and is empty for all of the project's.
	ResourceID string `json:"resource_id"`
	// TargetID is a port, and is empty for all of the group's.
	TargetID string `json:"target_id"`
	Event    string `json:"event"`
	Enabled  bool   `json:"enabled"`
}

// LogFields are the fields to set.
type LogFields struct {
	Text

	Enabled *bool `json:"enabled,omitempty"`

	// The rest are for a create.
	ResourceType string `json:"resource_type,omitempty"`
	ResourceID   string `json:"resource_id,omitempty"`
	Event        string `json:"event,omitempty"`
	ProjectID    string `json:"project_id,omitempty"`
}

// Logs returns the collection of logs.
func (c *Client) Logs() Collection[*Log, LogFields] {
	return Collection[*Log, LogFields]{
		endpoint:  endpoint[*Log, LogFields]{c, "log/logs", "log", "logs", "LogResourceNotFound"},
		extension: "logging",
	}
}
