package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"
	authnv1 "k8s.io/api/authentication/v1"
	authzv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authn "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authz "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
)

const (
	mostVerdicts = 1024
	// A revoked right lasts for allowedFor at most, and a new one takes refusedFor to hold.
	allowedFor = 2 * time.Minute
	refusedFor = 5 * time.Second
	// reviewsPerSecond keeps strangers from loading the API server in berth's name.
	reviewsPerSecond = 10
	reviewTimeout    = 30 * time.Second
)

// A guard passes on the requests whose bearer Kubernetes would allow to get that path.
type guard struct {
	next     http.Handler
	tokens   authn.TokenReviewInterface
	access   authz.SubjectAccessReviewInterface
	verdicts *cache.LRUExpireCache
	reviews  *rate.Limiter
	// regulars were allowed before, and do not queue with strangers, who could otherwise keep them out.
	regulars *lru.Cache
	log      *slog.Logger
}

// A verdict is an HTTP status, and for a refusal its cause.
type verdict struct {
	status int
	why    string
}

func newGuard(cluster *rest.Config, next http.Handler, log *slog.Logger) (*guard, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1 // the guard refuses where the client would queue
	tokens, err1 := authn.NewForConfig(cluster)
	access, err2 := authz.NewForConfig(cluster)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return &guard{
		next: next, tokens: tokens.TokenReviews(), access: access.SubjectAccessReviews(), log: log,
		regulars: lru.New(mostVerdicts), verdicts: cache.NewLRUExpireCache(mostVerdicts), reviews: rate.NewLimiter(reviewsPerSecond, 2*reviewsPerSecond),
	}, nil
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := g.judge(r)
	if v.status == http.StatusOK {
		g.next.ServeHTTP(w, r)
		return
	}
	if v.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, v.why, v.status)
}

func (g *guard) judge(r *http.Request) verdict {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return verdict{http.StatusUnauthorized, "a Kubernetes bearer token is needed"}
	}
	question := sha256.Sum256([]byte(token + "\n" + r.URL.Path)) // no token is kept, for a profile to show
	if known, is := g.verdicts.Get(question); is {
		return known.(verdict)
	}
	if _, wasAllowed := g.regulars.Get(question); !wasAllowed && !g.reviews.Allow() {
		return verdict{http.StatusTooManyRequests, "too many tokens to review"}
	}
	v, err := g.review(r.Context(), token, r.URL.Path)
	switch {
	case err != nil:
		g.log.Warn("cannot review a token", "error", err)
		return verdict{http.StatusServiceUnavailable, "the token cannot be reviewed; berth's log says why"}
	case v.status == http.StatusOK:
		g.verdicts.Add(question, v, allowedFor)
		g.regulars.Add(question, nil)
	default:
		g.verdicts.Add(question, v, refusedFor)
	}
	return v
}

func (g *guard) review(ctx context.Context, token, path string) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	who, err := g.tokens.Create(ctx, &authnv1.TokenReview{Spec: authnv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !who.Status.Authenticated {
		return verdict{http.StatusUnauthorized, "Kubernetes does not know this token"}, err
	}
	user := who.Status.User
	ask := authzv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authzv1.ExtraValue{},
		NonResourceAttributes: &authzv1.NonResourceAttributes{Verb: "get", Path: path},
	}
	for key, values := range user.Extra {
		ask.Extra[key] = authzv1.ExtraValue(values)
	}
	may, err := g.access.Create(ctx, &authzv1.SubjectAccessReview{Spec: ask}, metav1.CreateOptions{})
	if err != nil || !may.Status.Allowed {
		return verdict{http.StatusForbidden, fmt.Sprintf("%s may not get %q", user.Username, path)}, err
	}
	return verdict{status: http.StatusOK}, nil
}
