// Package safety wraps a Desktop to hide secrets from the agent, and to enforce a
// policy on each action. No model takes part in its decisions.
//
// It is not a public package.
package safety
