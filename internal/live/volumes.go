package live

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
)

// claimVolume writes a volume that has been given its claim, for the volume controller to bind the two.
func (c *clients) claimVolume(ctx context.Context, claimed *corev1.PersistentVolume) error {
	_, err := c.core.PersistentVolumes().Update(ctx, claimed, metav1.UpdateOptions{})
	if !apierrors.IsConflict(err) {
		return err
	}
	now, err := c.core.PersistentVolumes().Get(ctx, claimed.Name, metav1.GetOptions{})
	if err == nil && (now.Spec.ClaimRef == nil || now.Spec.ClaimRef.UID != claimed.Spec.ClaimRef.UID) {
		return errOvertaken
	}
	return err
}

// provision has a claim's volume made where a node can reach it.
func (c *clients) provision(ctx context.Context, claim model.Key, node string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, volume.AnnSelectedNode, node)
	_, err := c.core.PersistentVolumeClaims(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
