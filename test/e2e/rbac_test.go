package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// An account is a service account.
type account struct{ namespace, name string }

// chartAccount runs berth in every story, so that a right which the chart lacks fails a test.
var chartAccount = account{"berth-system", "berth"}

func (a account) String() string { return "system:serviceaccount:" + a.namespace + ":" + a.name }

// readDeployed returns the objects in some of the files that the chart is rendered to.
func readDeployed(files ...string) (objects []client.Object, err error) {
	root, err := testbed.Root()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(root, "deploy", file))
		if err != nil {
			return nil, err
		}
		some, err := testbed.Parse(string(text))
		if err != nil {
			return nil, fmt.Errorf("deploy/%s: %w", file, err)
		}
		objects = append(objects, some...)
	}
	return objects, nil
}

func kindOf(o client.Object) string { return o.GetObjectKind().GroupVersionKind().Kind }

// install applies the plain manifests, with every dialect. It only tries the Deployment, whose pods would never run.
func install(ctx context.Context, cluster *testbed.Cluster) error {
	objects, err := readDeployed("dialects/coscheduling.yaml", "dialects/kai.yaml", "dialects/volcano.yaml", "berth.yaml")
	if err != nil {
		return err
	}
	for _, o := range objects {
		var options []client.CreateOption
		if kindOf(o) == "Deployment" {
			options = append(options, client.DryRunAll)
		}
		if err := cluster.Create(ctx, o, options...); err != nil {
			return fmt.Errorf("create %s %s: %w", kindOf(o), o.GetName(), err)
		}
	}
	return cluster.Await(ctx, func() error { // the authorizer learns of roles by a watch
		return errors.Join(chartAccount.can(ctx, cluster, true, "list gangs.scheduling.berth.dev", ""), chartAccount.can(ctx, cluster, true, "create pods/binding", ""))
	})
}

// can returns an error unless the account has a right, or lacks it, as wanted. A right reads "verb resource/subresource.group".
func (a account) can(ctx context.Context, cluster *testbed.Cluster, want bool, right, namespace string) error {
	ask := authorizationv1.ResourceAttributes{Namespace: namespace}
	ask.Verb, ask.Resource, _ = strings.Cut(right, " ")
	ask.Resource, ask.Group, _ = strings.Cut(ask.Resource, ".")
	ask.Resource, ask.Subresource, _ = strings.Cut(ask.Resource, "/")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: a.String(), ResourceAttributes: &ask}}
	if err := cluster.Create(ctx, review); err != nil {
		return err
	}
	return equal(fmt.Sprint("whether ", a, " may ", right), review.Status.Allowed, want)
}

// expectRights waits until an account has some rights in the story's namespace, or lacks them.
func (s *story) expectRights(a account, has bool, rights ...string) {
	s.Helper()
	for _, right := range rights {
		s.eventually(func() error { return a.can(s.Context(), s.cluster, has, right, s.namespace) })
	}
}

// shareLease gives berth the chart's rights to its Lease in the story's namespace, so that no story waits out another's.
func (s *story) shareLease() {
	s.Helper()
	objects, err := readDeployed("berth.yaml")
	s.must(err)
	for _, o := range objects {
		if kindOf(o) == "Role" || kindOf(o) == "RoleBinding" {
			s.add(o)
		}
	}
}

// grant makes an account with some of the chart's roles, in the story's namespace.
func (s *story) grant(name string, roles ...string) account {
	s.Helper()
	s.add(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}})
	for _, role := range roles {
		s.add(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name + "-" + role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: s.namespace, Name: name}},
		})
	}
	return account{s.namespace, name}
}

// grantEverywhere makes an account with one of the chart's roles, in the whole cluster.
func (s *story) grantEverywhere(role string) account {
	s.Helper()
	a := s.grant(role)
	s.add(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-" + role},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: a.namespace, Name: a.name}},
	})
	return a
}

func (s *story) tokenOf(a account) string {
	s.Helper()
	request, err := s.cluster.Clientset.CoreV1().ServiceAccounts(a.namespace).CreateToken(s.Context(), a.name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	s.must(err)
	return request.Status.Token
}

// as returns the flag that takes a kubeconfig's way to the API server, with an account's credentials.
func (s *story) as(a account, kubeconfig string) string {
	s.Helper()
	config, err := clientcmd.LoadFromFile(kubeconfig)
	s.must(err)
	for _, user := range config.AuthInfos {
		user.Token = s.tokenOf(a)
	}
	path := filepath.Join(s.TempDir(), "kubeconfig")
	s.must(clientcmd.WriteToFile(*config, path))
	return "--kubeconfig=" + path
}
