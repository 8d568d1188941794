package ownerref

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnOwnerThatCannotBeOneIsNeverAskedFor(t *testing.T) {
	find := Finder(t.Context(), nil) // so a request would panic
	for _, ref := range []metav1.OwnerReference{
		{APIVersion: "batch/v1", Kind: "../other/Job", Name: "train"},
		{APIVersion: "batch/v1", Kind: "Job", Name: "a/b"},
		{APIVersion: "../v1", Kind: "Job", Name: "train"},
		{APIVersion: "v1", Kind: "Secret", Name: "token"},
	} {
		if _, err := find("team", &ref); !apierrors.IsNotFound(err) {
			t.Errorf("%+v: got %v, want that it is not found", ref, err)
		}
	}
}
