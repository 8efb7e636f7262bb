package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// load reads the AWS variables and files, and lays the URL's settings over them.
func (s settings) load(ctx context.Context) (aws.Config, error) {
	c, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region, o.SharedConfigProfile = s.region, s.profile
		if s.anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
		if s.dualStack {
			o.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
		}
		if s.fips {
			o.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
		return nil
	})
	if err == nil && s.role != "" {
		c.Credentials = aws.NewCredentialsCache(s.assumeRole(sts.NewFromConfig(c)))
	}
	return c, err
}

func (s settings) assumeRole(client *sts.Client) aws.CredentialsProvider {
	if s.tokenFile != "" {
		return stscreds.NewWebIdentityRoleProvider(client, s.role, stscreds.IdentityTokenFile(s.tokenFile),
			func(o *stscreds.WebIdentityRoleOptions) {
				o.RoleSessionName, o.Duration = s.roleSession, s.roleDuration
			})
	}
	return stscreds.NewAssumeRoleProvider(client, s.role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = s.roleSession, s.roleDuration
		if s.externalID != "" {
			o.ExternalID = &s.externalID
		}
	})
}

// hostLabel matches the names of buckets that can go in front of a host's name, under its certificate.
var hostLabel = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$`)

// address returns the URL of the bucket, with no slash at its end.
func (s settings) address(ctx context.Context, c aws.Config) (string, error) {
	endpoint := cmp.Or(s.endpoint, configuredEndpoint(ctx, c))
	if endpoint == "" {
		host, err := s.amazonHost(ctx, c)
		if err != nil {
			return "", err
		}
		endpoint = "https://" + host
	}
	u, err := url.Parse(strings.TrimRight(endpoint, "/"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the endpoint must start with http:// or https://")
	}
	if s.noTLS {
		u.Scheme = "http"
	}
	if s.pathStyle || !hostLabel.MatchString(s.bucket) || net.ParseIP(u.Hostname()) != nil {
		return u.JoinPath(s.bucket).String(), nil
	}
	u.Host = s.bucket + "." + u.Host
	return u.String(), nil
}

// configuredEndpoint is the endpoint that the variables or the profile give, for S3 or for every service.
func configuredEndpoint(ctx context.Context, c aws.Config) string {
	if ignore, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, c.ConfigSources); ignore {
		return ""
	}
	for _, source := range c.ConfigSources { // in order of precedence
		var own, general string
		switch source := source.(type) {
		case config.EnvConfig:
			own, _, _ = source.GetServiceBaseEndpoint(ctx, "S3")
			general = source.BaseEndpoint
		case config.SharedConfig:
			own, _, _ = source.GetServiceBaseEndpoint(ctx, "S3")
			general = source.BaseEndpoint
		}
		if endpoint := cmp.Or(own, general); endpoint != "" {
			return endpoint
		}
	}
	return ""
}

// amazonHost names S3 in a region. The SDK's client of STS knows the region's domain, which differs in China and
// elsewhere, and whether the settings ask for FIPS or IPv6.
func (s settings) amazonHost(ctx context.Context, c aws.Config) (string, error) {
	if c.Region == "" {
		return "", errors.New("it needs a region: add ?region=… or set AWS_REGION")
	}
	options := sts.NewFromConfig(c).Options()
	endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sts.EndpointParameters{Region: &c.Region})
	domain, ok := strings.CutPrefix(endpoint.URI.Host, "sts."+c.Region+".")
	if err != nil || !ok {
		return "", fmt.Errorf("%q is not a region", c.Region)
	}
	labels := []string{"s3"}
	if s.accelerate {
		labels[0] += "-accelerate"
	}
	if options.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled {
		labels[0] += "-fips"
	}
	if options.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled {
		labels = append(labels, "dualstack")
	}
	if !s.accelerate {
		labels = append(labels, c.Region)
	}
	return strings.Join(append(labels, domain), "."), nil
}
