package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/sim"
	"berth.dev/berth/internal/snapshot"
	"berth.dev/berth/internal/text"
)

type drainOptions struct {
	kubeconfig
	setup                 *setup
	selector, at, name    string
	length                time.Duration
	dryRun                bool
	paths, schedulerNames []string
	output                output
}

func drainCommand(setup *setup) *cobra.Command {
	o := drainOptions{setup: setup}
	cmd := &cobra.Command{
		Use:   "drain NODE...|-l SELECTOR --at TIME",
		Short: "Have nodes clear by a time, with a Window for maintenance",
		Example: `  berth drain gpu-17 --at 2h --dry-run
  berth drain -l rack=a --at 2030-02-01T08:00:00Z --for 10h --name firmware`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	o.addFlag(flags)
	flags.StringVarP(&o.selector, "selector", "l", "", "a label selector for the nodes, in the place of their names")
	flags.StringVar(&o.at, "at", "", "when they are to be clear: now, a time as in 2030-02-01T08:00:00Z, or how long from now, as in 2h")
	durationVar(flags, &o.length, "for", 0, "how long they stay clear (default: until the Window is deleted)")
	flags.StringVar(&o.name, "name", "", "the Window's name (default: drain- and the one node's name, or a new one)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "make no Window, and show who would lose what")
	flags.StringArrayVarP(&o.paths, "filename", "f", nil, "with --dry-run, a snapshot or manifests in the place of a cluster; may be repeated")
	setup.addFlag(flags)
	addSchedulerNames(flags, &o.schedulerNames)
	o.output.addFlag(cmd, "the form of a dry run's report")
	cobra.CheckErr(cmd.MarkFlagRequired("at"))
	return cmd
}

func (o *drainOptions) run(cmd *cobra.Command, nodes []string) error {
	if (len(nodes) == 0) == (o.selector == "") {
		return errors.New("name the nodes, or give -l, but not both")
	}
	for _, flag := range []string{"filename", "config", "scheduler-name", "output"} {
		if cmd.Flag(flag).Changed && !o.dryRun {
			return fmt.Errorf("--%s needs --dry-run", flag)
		}
	}
	if cmd.Flag("for").Changed && o.length < time.Second {
		return errors.New("--for: must be a second or more")
	}
	if len(o.paths) > 0 {
		return o.tryOnFiles(cmd, nodes)
	}
	cluster, _, err := o.load()
	if err != nil {
		return fmt.Errorf("no cluster to drain: %w", err)
	}
	lister, err := metadata.NewForConfig(cluster)
	if err != nil {
		return err
	}
	list, err := lister.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(cmd.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	nodeLabels := map[string]labels.Set{}
	for _, n := range list.Items {
		nodeLabels[n.Name] = n.Labels
	}
	window, selected, err := o.window(nodes, nodeLabels, time.Now())
	if err != nil {
		return err
	}
	if o.dryRun {
		source, err := snapshot.FromCluster(cmd.Context(), cluster, func(err error) { cmd.PrintErrln("Left out:", text.Printable(err.Error())) })
		if err != nil {
			return err
		}
		return o.try(cmd, source, window, true)
	}
	client, err := dynamic.NewForConfig(cluster)
	if err != nil {
		return err
	}
	name, err := createWindow(cmd.Context(), client, window)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Window %[1]s sets %[2]s aside from %[3]s. To follow it: kubectl get window %[1]s\n",
		name, reason.Count(selected, "node"), window.Spec.Start.UTC().Format(time.RFC3339))
	return err
}

func (o *drainOptions) tryOnFiles(cmd *cobra.Command, nodes []string) error {
	if err := refuseConnection(cmd.Flags()); err != nil {
		return err
	}
	set, err := readManifests(cmd, o.paths)
	if err != nil {
		return err
	}
	nodeLabels, hasUnbound := map[string]labels.Set{}, false
	for _, object := range set.Objects {
		switch o := object.(type) {
		case *corev1.Node:
			nodeLabels[o.Name] = o.Labels
		case *corev1.Pod:
			hasUnbound = hasUnbound || o.Spec.NodeName == ""
		}
	}
	if hasUnbound && set.Snapshot == nil {
		cmd.PrintErrln("Pods with no nodeName are left out, so they lose nothing. To place them first, give berth simulate a Window and --for.")
	}
	source := snapshot.FromManifests(set, time.Now())
	window, _, err := o.window(nodes, nodeLabels, source.Time)
	if err != nil {
		return err
	}
	return o.try(cmd, source, window, set.Snapshot != nil)
}

// try takes the scheduler's names from a cluster's own objects, unless they are given.
func (o *drainOptions) try(cmd *cobra.Command, source snapshot.Source, window *v1alpha1.Window, isCluster bool) error {
	e, err := o.setup.newEngine()
	if err != nil {
		return err
	}
	var objects []runtime.Object
	for object, err := range source.Objects {
		if err != nil {
			return err
		}
		objects = append(objects, object)
	}
	translator := ingest.Translator{SchedulerNames: o.schedulerNames, Owners: ingest.ReadOwners(source.Owners), Redacted: source.Redacted}
	if isCluster && !cmd.Flag("scheduler-name").Changed {
		translator.SchedulerNames = inspect.SchedulersIn(objects, translator.Owners)
	}
	for _, note := range schedulersNote(cmd, translator) {
		cmd.PrintErrln(note)
	}
	report, err := sim.Drain(e, objects, translator, source.Time, window)
	if err != nil {
		return err
	}
	return o.output.write(cmd.OutOrStdout(), report)
}

// window returns the one that the flags describe, and how many of a cluster's nodes it selects.
func (o *drainOptions) window(nodes []string, nodeLabels map[string]labels.Set, now time.Time) (w *v1alpha1.Window, selected int, err error) {
	w = &v1alpha1.Window{ObjectMeta: metav1.ObjectMeta{Name: o.name}}
	if w.SetGroupVersionKind(kinds.Windows.GroupVersionKind); len(nodes) == 1 {
		w.Name = cmp.Or(w.Name, "drain-"+nodes[0])
	} else if w.Name == "" {
		w.GenerateName = "drain-"
	}
	if w.Spec.Start.Time, err = parseStart(o.at, now); err != nil {
		return nil, 0, fmt.Errorf("--at: %w", err)
	}
	if o.length > 0 {
		w.Spec.End.Time = w.Spec.Start.Add(o.length)
	}
	if len(nodes) > 0 {
		w.Spec.NodeSelector, err = selectorOf(nodes, nodeLabels)
	} else if w.Spec.NodeSelector, err = parseSelector(o.selector); err != nil {
		err = fmt.Errorf("-l: %w", err)
	}
	if err != nil {
		return nil, 0, err
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Spec.NodeSelector)
	if err != nil {
		return nil, 0, err
	}
	for _, set := range nodeLabels {
		if selector.Matches(set) {
			selected++
		}
	}
	switch {
	case selected == 0:
		return nil, 0, fmt.Errorf("-l: no node matches %q", o.selector)
	case len(nodes) > 0 && selected > len(nodes):
		return nil, 0, fmt.Errorf("other nodes have the same label %s, so give -l", corev1.LabelHostname)
	default:
		return w, selected, nil
	}
}

func createWindow(ctx context.Context, client dynamic.Interface, window *v1alpha1.Window) (name string, err error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(window)
	if err != nil {
		return "", err
	}
	created, err := client.Resource(v1alpha1.Windows).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", errors.New("the cluster has no Window CRD; install it with: berth crds | kubectl apply -f -")
	case apierrors.IsAlreadyExists(err):
		return "", fmt.Errorf("%w; delete it, or give --name", err)
	case err != nil:
		return "", err
	default:
		return created.GetName(), nil
	}
}
