// The model of Smets and Wouters, "Shocks and Frictions in US Business Cycles" (American Economic Review, 2007).
// Variables are per cent deviations from the balanced growth path. The real economy is written once, and made
// twice: as it is, and (names ending in _n) as it would be with flexible prices and wages and no markup shocks.

var output_growth (long_name='Output growth') consumption_growth (long_name='Consumption growth')
    investment_growth (long_name='Investment growth') wage_growth (long_name='Real wage growth')
    hours (long_name='Hours') inflation (long_name='Inflation') policy_rate (long_name='Policy rate')
    y (long_name='Output') c (long_name='Consumption') i (long_name='Investment') w (long_name='Real wage')
    l q k ks z rk rr mc pi r
    y_n c_n i_n w_n l_n q_n k_n ks_n z_n rk_n rr_n
    u_a u_b u_g u_i u_r u_p u_w;

varexo e_a (long_name='Productivity') e_b (long_name='Risk premium') e_g (long_name='Spending')
       e_i (long_name='Investment') e_r (long_name='Monetary policy') e_p (long_name='Price markup')
       e_w (long_name='Wage markup');

parameters delta g_share wage_markup curve_p curve_w
           adjustment sigma_c habit xi_w sigma_l xi_p iota_w iota_p psi fixed_cost alpha
           r_pi rho r_y r_dy pi_bar impatience l_bar trend
           rho_a rho_b rho_g rho_i rho_r rho_p rho_w mu_p mu_w rho_ga;

// Calibrated: depreciation, the share of exogenous spending, and the Kimball aggregators.
delta = 0.025;  g_share = 0.18;  wage_markup = 1.5;  curve_p = 10;  curve_w = 10;

// The rest are the posterior mode, rounded, on the bundled data for 1966 to 2004. Its investment includes
// inventories, unlike the authors', so the investment shock is larger and shorter-lived than theirs.
adjustment = 4.80;  sigma_c = 1.26;  habit = 0.73;  sigma_l = 2.15;
xi_w = 0.76;  xi_p = 0.73;  iota_w = 0.67;  iota_p = 0.24;
psi = 0.36;  fixed_cost = 1.34;  alpha = 0.14;
r_pi = 1.90;  rho = 0.78;  r_y = 0.08;  r_dy = 0.20;
pi_bar = 0.72;  impatience = 0.16;  l_bar = 0.80;  trend = 0.37;
rho_a = 0.96;  rho_b = 0.30;  rho_g = 0.99;  rho_i = 0.29;  rho_r = 0.16;  rho_p = 0.98;  rho_w = 0.93;
mu_p = 0.80;  mu_w = 0.83;  rho_ga = 0.13;

model(linear);
  // The balanced growth path.
  # growth = 1 + trend/100;
  # discount = growth^(-sigma_c) / (1 + impatience/100);
  # ahead = discount*growth;
  # h = habit/growth;
  # rental = 1/discount - 1 + delta;
  # wage = (alpha^alpha * (1 - alpha)^(1 - alpha) / (fixed_cost * rental^alpha))^(1/(1 - alpha));
  # capital_share = fixed_cost * ((1 - alpha)/alpha * rental/wage)^(alpha - 1);
  # renewal = 1 - (1 - delta)/growth;
  # i_share = renewal*growth*capital_share;
  # c_share = 1 - g_share - i_share;
  # wages_to_c = (1 - alpha)/alpha * rental*capital_share / (wage_markup*c_share);
  # elasticity = (1 - h) / (sigma_c*(1 + h));
  # stiffness = growth^2 * adjustment;

  @#for s in ["", "_n"]
    y@{s} = c_share*c@{s} + i_share*i@{s} + rental*capital_share*z@{s} + u_g;
    c@{s} = (h*c@{s}(-1) + c@{s}(+1) + (sigma_c - 1)/sigma_c * wages_to_c*(l@{s} - l@{s}(+1))) / (1 + h)
            - elasticity*rr@{s} + u_b;
    i@{s} = (i@{s}(-1) + ahead*i@{s}(+1) + q@{s}/stiffness) / (1 + ahead) + u_i;
    q@{s} = discount*(rental*rk@{s}(+1) + (1 - delta)*q@{s}(+1)) - rr@{s} + u_b/elasticity;
    k@{s} = (1 - renewal)*k@{s}(-1) + renewal*(i@{s} + stiffness*u_i);
    ks@{s} = k@{s}(-1) + z@{s};
    z@{s} = (1 - psi)/psi * rk@{s};
    rk@{s} = w@{s} + l@{s} - ks@{s};
    y@{s}/fixed_cost = alpha*ks@{s} + (1 - alpha)*l@{s} + u_a;
  @#endfor

  // With flexible prices and wages, both markups are constant.
  u_a = alpha*rk_n + (1 - alpha)*w_n;
  w_n = sigma_l*l_n + (c_n - h*c_n(-1))/(1 - h);

  mc = alpha*rk + (1 - alpha)*w - u_a;
  rr = r - pi(+1);

  [name='Price setting']
  pi = (iota_p*pi(-1) + ahead*pi(+1)
        + (1 - xi_p)*(1 - ahead*xi_p) / (xi_p*((fixed_cost - 1)*curve_p + 1)) * mc) / (1 + ahead*iota_p) + u_p;

  [name='Wage setting']
  w = (w(-1) + ahead*(w(+1) + pi(+1)) - (1 + ahead*iota_w)*pi + iota_w*pi(-1)
       + (1 - xi_w)*(1 - ahead*xi_w) / (xi_w*((wage_markup - 1)*curve_w + 1))
         * (sigma_l*l + (c - h*c(-1))/(1 - h) - w)) / (1 + ahead) + u_w;

  [name='Policy rule']
  r = rho*r(-1) + (1 - rho)*(r_pi*pi + r_y*(y - y_n)) + r_dy*diff(y - y_n) + u_r;

  u_a = rho_a*u_a(-1) + e_a;
  u_b = rho_b*u_b(-1) + e_b;
  u_g = rho_g*u_g(-1) + e_g + rho_ga*e_a;
  u_i = rho_i*u_i(-1) + e_i;
  u_r = rho_r*u_r(-1) + e_r;
  u_p = rho_p*u_p(-1) + e_p - mu_p*e_p(-1);
  u_w = rho_w*u_w(-1) + e_w - mu_w*e_w(-1);

  // What is observed, in per cent a quarter.
  output_growth = trend + diff(y);
  consumption_growth = trend + diff(c);
  investment_growth = trend + diff(i);
  wage_growth = trend + diff(w);
  hours = l_bar + l;
  inflation = pi_bar + pi;
  policy_rate = 100*((1 + pi_bar/100)/discount - 1) + r;
end;

shocks;
  var e_a; stderr 0.54;
  var e_b; stderr 0.23;
  var e_g; stderr 0.33;
  var e_i; stderr 1.70;
  var e_r; stderr 0.24;
  var e_p; stderr 0.10;
  var e_w; stderr 0.25;
end;

varobs output_growth consumption_growth investment_growth wage_growth hours inflation policy_rate;

// The paper's priors: family, mean, standard deviation.
estimated_params;
  adjustment, normal_pdf, 4, 1.5;
  sigma_c,    normal_pdf, 1.5, 0.375;
  habit,      beta_pdf,   0.7, 0.1;
  sigma_l,    normal_pdf, 2, 0.75;
  xi_w,       beta_pdf,   0.5, 0.1;
  xi_p,       beta_pdf,   0.5, 0.1;
  iota_w,     beta_pdf,   0.5, 0.15;
  iota_p,     beta_pdf,   0.5, 0.15;
  psi,        beta_pdf,   0.5, 0.15;
  fixed_cost, normal_pdf, 1.25, 0.125;
  alpha,      normal_pdf, 0.3, 0.05;
  r_pi,       normal_pdf, 1.5, 0.25;
  rho,        beta_pdf,   0.75, 0.1;
  r_y,        normal_pdf, 0.125, 0.05;
  r_dy,       normal_pdf, 0.125, 0.05;
  pi_bar,     gamma_pdf,  0.625, 0.1;
  impatience, gamma_pdf,  0.25, 0.1;
  l_bar,      normal_pdf, 0, 2;
  trend,      normal_pdf, 0.4, 0.1;
  rho_ga,     normal_pdf, 0.5, 0.25;
  @#for name in ["rho_a", "rho_b", "rho_g", "rho_i", "rho_r", "rho_p", "rho_w", "mu_p", "mu_w"]
    @{name}, beta_pdf, 0.5, 0.2;
  @#endfor
  @#for name in ["e_a", "e_b", "e_g", "e_i", "e_r", "e_p", "e_w"]
    stderr @{name}, inv_gamma_pdf, 0.1, 2;
  @#endfor
end;
