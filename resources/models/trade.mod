// A classical model of trade in manufactures among three blocs, as equilibrium relationships: A x = B z + u.
// Everything is in logs, times 100. Productivity z is integrated, and the errors u are stationary.

var p       (long_name='World price of manufactures')
    m_north (long_name='Manufactures: North')
    m_south (long_name='Manufactures: South')
    m_east  (long_name='Manufactures: East')
    z_north (long_name='Productivity: North')
    z_south (long_name='Productivity: South')
    z_east  (long_name='Productivity: East')
    u_p u_north u_south u_east;
varexo e_p e_north e_south e_east g_north g_south g_east;
parameters supply demand income gain_north gain_south gain_east rho_p rho_m rho_z;

supply     = 0.6;   // price elasticities
demand     = 0.4;
income     = 0.9;   // income elasticity of world demand
gain_north = 0.8;   // how far productivity raises each bloc's manufactures
gain_south = 1.1;
gain_east  = 1.6;
rho_p      = 0.6;
rho_m      = 0.5;
rho_z      = 0.3;

model(linear);
  [name='World market']
  0.5*m_north + 0.2*m_south + 0.3*m_east = income*(0.6*z_north + 0.2*z_south + 0.2*z_east) - demand*p + u_p;
  m_north = gain_north*z_north + supply*p + u_north;
  m_south = gain_south*z_south + supply*p + u_south;
  m_east  = gain_east*z_east   + supply*p + u_east;

  z_north = z_north(-1) + rho_z*(z_north(-1) - z_north(-2)) + g_north;
  z_south = z_south(-1) + rho_z*(z_south(-1) - z_south(-2)) + g_south;
  z_east  = z_east(-1)  + rho_z*(z_east(-1)  - z_east(-2))  + g_east;

  u_p     = rho_p*u_p(-1)     + e_p;
  u_north = rho_m*u_north(-1) + e_north;
  u_south = rho_m*u_south(-1) + e_south;
  u_east  = rho_m*u_east(-1)  + e_east;
end;

shocks;
  var e_p;     stderr 1.5;
  var e_north; stderr 1.0;
  var e_south; stderr 1.5;
  var e_east;  stderr 1.5;
  var g_north; stderr 1.5;
  var g_south; stderr 2.0;
  var g_east;  stderr 2.5;
end;

varobs p m_north m_south m_east z_north z_south z_east;

estimated_params;
  supply, 0.6, 0, 5;
  demand, 0.4, 0, 5;
  income, 0.9, 0, 5;
end;
